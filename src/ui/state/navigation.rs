use leptos::prelude::*;
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate},
};

use crate::model::page::Page;

/// The router, in terms of `Page`.
#[derive(Clone, Copy)]
pub struct Navigation {
    /// `None` at an address that is no page's.
    pub page: Memo<Option<Page>>,
    navigate: Callback<(Page, NavigateOptions)>,
}

impl Navigation {
    pub(super) fn new() -> Self {
        let path = use_location().pathname;
        let navigate = use_navigate();
        Self {
            page: Memo::new(move |_| Page::at(&path.read())),
            navigate: Callback::new(move |(page, options): (Page, _)| {
                navigate(&page.path(), options)
            }),
        }
    }

    pub fn go(self, page: Page) {
        self.navigate.run((page, NavigateOptions::default()));
    }

    /// Leaves no entry in the browser's history for the present page.
    pub fn redirect(self, page: Page) {
        self.navigate.run((
            page,
            NavigateOptions {
                replace: true,
                ..NavigateOptions::default()
            },
        ));
    }
}
