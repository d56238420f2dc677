//! Modal dialogs. The browser's own element traps the focus, starts it at `autofocus`, and gives it
//! back.

use leptos::{ev, html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, HtmlInputElement, HtmlTextAreaElement};

use super::{
    button::{Button, IconButton},
    icon::Icon,
};

/// Context: the dialog that is open.
#[derive(Clone, Copy, Default)]
pub struct Dialogs {
    /// With a number that tells it from the one before.
    open: RwSignal<Option<(usize, ViewFn)>>,
    opened: StoredValue<usize>,
    element: NodeRef<html::Dialog>,
}

impl Dialogs {
    /// `content` has a `<Dialog>` at its root. It may outlive its opener, so it should hold none of
    /// its signals.
    pub fn open(self, content: impl Into<ViewFn>) {
        self.close();
        self.opened.update_value(|count| *count += 1);
        self.open
            .set(Some((self.opened.get_value(), content.into())));
    }

    /// At once, so that what follows can take the focus.
    pub fn close(self) {
        if let Some(dialog) = self
            .element
            .get_untracked()
            .filter(web_sys::HtmlDialogElement::open)
        {
            dialog.close();
            // Chromium gives a text box the focus back, but leaves the caret in the dialog, so keys
            // go nowhere.
            let focused = document()
                .active_element()
                .and_then(|element| element.dyn_into::<HtmlElement>().ok());
            let takes_text = |element: &HtmlElement| {
                element.has_type::<HtmlTextAreaElement>() || element.has_type::<HtmlInputElement>()
            };
            if let Some(text_box) = focused.filter(takes_text) {
                _ = text_box.blur();
                _ = text_box.focus();
            }
        }
        self.open.set(None);
    }

    pub fn is_open(self) -> bool {
        self.open.read_untracked().is_some()
    }
}

/// Where the open dialog is drawn.
#[component]
pub fn DialogOutlet() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    view! {
        <For
            each=move || dialogs.open.get()
            key=|(number, _)| *number
            children=|(_, content)| content.run()
        />
    }
}

#[component]
pub fn Dialog(
    #[prop(into)] title: String,
    /// "wide", "full" or "finder".
    #[prop(optional)]
    class: &'static str,
    children: Children,
) -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let element = dialogs.element;
    Effect::new(move || _ = element.get_untracked().map(|dialog| dialog.show_modal()));
    let on_mouse_down = move |event: ev::MouseEvent| {
        let is_on_backdrop = event.target() == event.current_target();
        if is_on_backdrop {
            event.prevent_default();
            // The second half of the double click that opened it lands here.
            if event.detail() < 2 {
                dialogs.close();
            }
        }
    };
    view! {
        <dialog
            node_ref=element
            class=class
            aria-labelledby="dialog-title"
            on:cancel=move |_: ev::Event| dialogs.close()
            on:mousedown=on_mouse_down
        >
            <div class="dialog-head">
                <h2 id="dialog-title">{title}</h2>
                <IconButton icon=Icon::Cross label="Close" on_click=move || dialogs.close() />
            </div>
            <div class="dialog-body">{children()}</div>
        </dialog>
    }
    .into_any()
}

/// Asks before something that cannot be undone.
#[component]
pub fn Confirm(
    title: String,
    text: &'static str,
    verb: &'static str,
    #[prop(into)] on_confirm: Callback<()>,
) -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let confirm = move || {
        dialogs.close();
        on_confirm.run(());
    };
    view! {
        <Dialog title>
            <p>{text}</p>
            <div class="buttons end">
                <Button on_click=move || dialogs.close()>"Cancel"</Button>
                <Button class="danger" on_click=confirm>
                    {verb}
                </Button>
            </div>
        </Dialog>
    }
}
