//! A link to a dev server, for the device that the page is on.

use leptos::{either::Either, prelude::*};

use crate::model::link::Link;

/// With no `label`, it shows its address.
#[component]
pub fn ServerLink(
    link: Link,
    class: &'static str,
    #[prop(optional)] label: Option<String>,
) -> impl IntoView {
    let printed = link.url.clone();
    let reachable = RwSignal::new(Some(printed.clone()));
    // Only the browser knows by which name it came.
    Effect::new(move || reachable.set(link.seen_from(&location().hostname().unwrap_or_default())));
    move || match reachable.get() {
        Some(url) => Either::Left(view! {
            <a
                class=class
                href=url.clone()
                title=url.clone()
                target="_blank"
                rel="noopener noreferrer"
            >
                {label.clone().unwrap_or(url.clone())}
            </a>
        }),
        None => Either::Right(label.is_none().then(|| {
            view! { <s class=class>{printed.clone()}</s> }
        })),
    }
}
