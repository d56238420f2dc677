//! Modal dialogs. The browser's own element traps the focus, and gives it back on closing.

use std::sync::Arc;

use leptos::{html, prelude::*};
use web_sys::{HtmlDialogElement, HtmlElement};

use super::{Erase, Icon, button, dom, icon_button};
use crate::ui::state::{App, use_app};

pub fn open_dialog<V: IntoView + 'static>(app: App, content: impl Fn() -> V + Send + Sync + 'static) {
    close_dialog(app);
    app.dialog.set(Some(ViewFn::from(move || content().erase())));
}

/// At once, so that what follows can take the focus.
pub fn close_dialog(app: App) {
    if let Some(dialog) = dom::find::<HtmlDialogElement>("dialog[open]") {
        dialog.close();
        // Chromium gives a text box the focus back, but leaves the caret in the dialog, so keys go nowhere.
        if let Some(typing) = dom::find::<HtmlElement>(":is(textarea, input):focus") {
            let _ = typing.blur();
            let _ = typing.focus();
        }
    }
    app.dialog.set(None);
}

/// `class` is "wide", "finder" or empty.
pub fn dialog(title: impl Into<String>, class: &'static str, content: impl IntoView) -> AnyView {
    draw_dialog(title.into(), class, content.erase())
}

fn draw_dialog(title: String, class: &'static str, content: AnyView) -> AnyView {
    let (app, element) = (use_app(), NodeRef::<html::Dialog>::new());
    Effect::new(move || {
        let Some(dialog) = element.get() else { return };
        let _ = dialog.show_modal();
        let first = |selector| dom::find_all(&dialog, selector).into_iter().next();
        first("[data-first]")
            .or_else(|| first(".dialog-body :is(input, select, .primary)"))
            .as_ref()
            .map(HtmlElement::focus);
    });
    let on_backdrop = move |event: leptos::ev::MouseEvent| {
        if event_target::<HtmlElement>(&event).tag_name() == "DIALOG" {
            event.prevent_default();
            // The second half of the double click that opened it lands here.
            if event.detail() < 2 {
                close_dialog(app);
            }
        }
    };
    view! {
        <dialog node_ref=element class=class aria-labelledby="dialog-title" on:cancel=move |_: leptos::ev::Event| close_dialog(app) on:mousedown=on_backdrop>
            <div class="dialog-head">
                <h2 id="dialog-title">{title}</h2>
                {icon_button(Icon::Cross, "Close", move || close_dialog(app))}
            </div>
            <div class="dialog-body">{content}</div>
        </dialog>
    }
    .erase()
}

/// Asks before something that cannot be undone.
pub fn confirm(
    app: App,
    title: String,
    text: &'static str,
    verb: &'static str,
    act: impl Fn() + Send + Sync + 'static,
) {
    let act: Arc<dyn Fn() + Send + Sync> = Arc::new(act);
    open_dialog(app, move || {
        let (title, act) = (title.clone(), Arc::clone(&act));
        dialog(
            title,
            "",
            view! {
                <p>{text}</p>
                <div class="buttons end">
                    {button("", None, "Cancel", move || close_dialog(app))}
                    {button("danger", None, verb, move || {
                        close_dialog(app);
                        act();
                    })}
                </div>
            },
        )
    });
}
