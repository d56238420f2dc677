use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::navigation::Navigation;
use crate::model::{ids::ActionId, page::Page};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Edited {
    New,
    Action(ActionId),
}

/// What the action editor is open on. It stays so through a look at another page.
#[derive(Clone, Copy)]
pub struct Editing {
    pub open: RwSignal<Option<Edited>>,
    /// Until the list has given the focus back to the button that opened it.
    just_closed: StoredValue<Option<Edited>>,
    navigation: Navigation,
}

impl Editing {
    pub(super) fn new() -> Self {
        Self {
            open: RwSignal::default(),
            just_closed: StoredValue::default(),
            navigation: expect_context(),
        }
    }

    /// Opens the editor on a new action, from any page.
    pub fn begin_new(self) {
        self.open.set(Some(Edited::New));
        self.navigation.go(Page::ActionSettings);
    }

    /// Does nothing to an editor that is open on something else by now.
    pub fn close(self, edited: &Edited) {
        if self.open.read_untracked().as_ref() == Some(edited) {
            self.just_closed.set_value(Some(edited.clone()));
            self.open.set(None);
        }
    }

    pub fn take_just_closed(self) -> Option<Edited> {
        self.just_closed.write_value().take()
    }
}
