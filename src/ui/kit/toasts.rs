//! What the app says in passing: toasts, and announcements for screen readers.

use leptos::{prelude::*, task::spawn_local};
use leptos_use_timeout_fn::{UseTimeoutFnReturn, use_timeout_fn};

use super::{button::IconButton, icon::Icon};

const NOTE_MS: f64 = 3000.0;
const ERROR_MS: f64 = 15_000.0;

/// Context.
#[derive(Clone, Copy, Default)]
pub struct Toasts {
    shown: RwSignal<Option<Toast>>,
    announcement: RwSignal<String>,
}

#[derive(Clone)]
struct Toast {
    text: String,
    is_error: bool,
}

impl Toasts {
    pub fn note(self, text: impl Into<String>) {
        self.shown.set(Some(Toast {
            text: text.into(),
            is_error: false,
        }));
    }

    pub fn error(self, text: impl Into<String>) {
        self.shown.set(Some(Toast {
            text: text.into(),
            is_error: true,
        }));
    }

    pub fn dismiss_error(self) {
        self.shown
            .update(|toast| _ = toast.take_if(|toast| toast.is_error));
    }

    /// Only screen readers say it.
    pub fn announce(self, text: String) {
        self.announcement.set(text);
    }

    /// Copies, and says how that went, which `use_clipboard` cannot. Browsers offer the clipboard
    /// only on localhost and over HTTPS.
    pub fn copy(self, text: &str) {
        let written = window()
            .is_secure_context()
            .then(|| window().navigator().clipboard().write_text(text));
        spawn_local(async move {
            match written {
                Some(written) if written.clone().await.is_ok() => self.note("Copied."),
                _ => self.error("The browser did not allow copying. Select the text and copy it."),
            }
        });
    }
}

#[component]
pub fn ToastOutlet() -> impl IntoView {
    let Toasts {
        shown,
        announcement,
    } = expect_context();
    let lifetime = Signal::derive(move || {
        if shown.get().is_some_and(|toast| toast.is_error) {
            ERROR_MS
        } else {
            NOTE_MS
        }
    });
    let UseTimeoutFnReturn { start, stop, .. } =
        use_timeout_fn(move |()| shown.set(None), lifetime);
    Effect::new(move || {
        if shown.read().is_some() {
            start(())
        } else {
            stop()
        }
    });
    view! {
        <div class="toasts" role="status">
            <ShowLet some=shown let(Toast { text, is_error })>
                <div class="toast" class:problem=is_error>
                    {is_error.then(|| view! { <Icon icon=Icon::Alert /> })}
                    <span>{text}</span>
                    <IconButton icon=Icon::Cross label="Dismiss" on_click=move || shown.set(None) />
                </div>
            </ShowLet>
        </div>
        <div class="visually-hidden" aria-live="polite">
            {move || announcement.get()}
        </div>
    }
}
