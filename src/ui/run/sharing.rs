//! Whether the agent has seen a run, and exactly what it is told.

use leptos::prelude::*;

use crate::{
    model::{
        error::Error,
        ids::{RunId, SessionId},
        run::{Run, Sharing},
    },
    rpc,
    ui::{
        kit::{Button, Dialog, Dialogs, Requests},
        state::{OpenChat, use_workspace},
    },
};

/// Lets the agent have runs.
#[derive(Clone, Copy)]
pub struct Sharer {
    chat: OpenChat,
    dialogs: Dialogs,
    requests: Requests,
}

pub fn use_sharer() -> Sharer {
    Sharer {
        chat: expect_context(),
        dialogs: expect_context(),
        requests: expect_context(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    Share,
    ShareAndFix,
}

impl Sharer {
    /// A run that is held back must be shared first.
    pub fn ask_for_fix(self, run: &Run) {
        if run.sharing == Sharing::Held {
            self.show_digest(run.run_id.clone(), Purpose::ShareAndFix);
        } else {
            self.send_fix(run.run_id.clone(), None);
        }
    }

    /// For a watcher's chip, whose card may be in another session.
    pub fn ask_for_fix_here(self, run_id: RunId) {
        self.send_fix(run_id, self.chat.session_id());
    }

    fn send_fix(self, run_id: RunId, server_in: Option<SessionId>) {
        self.requests
            .send_once(format!("fix {run_id}"), async move {
                rpc::fix_run(run_id, server_in)
                    .await
                    .map(|()| self.chat.scroll_to_end())
            });
    }

    fn show_digest(self, run_id: RunId, purpose: Purpose) {
        self.requests.send(async move {
            let digest = rpc::run_digest(run_id.clone()).await?;
            self.dialogs
                .open(move || view! { <DigestDialog run_id=run_id.clone() digest=digest.clone() purpose /> });
            Ok(())
        });
    }

    fn hold_back(self, run_id: RunId) {
        let warn = |error: Error| {
            error.code.because(format!(
                "The run is not held back, so your next message would take it along. {error}"
            ))
        };
        self.requests
            .send(async move { rpc::hold_run(run_id, true).await.map_err(warn) });
    }

    fn share(self, run_id: RunId, purpose: Purpose) {
        self.dialogs.close();
        self.requests.send(async move {
            rpc::hold_run(run_id.clone(), false).await?;
            if purpose == Purpose::ShareAndFix {
                self.send_fix(run_id, None);
            }
            Ok(())
        });
    }
}

/// The only way out for a run that is held back: the person sees what will be sent, and agrees.
#[component]
fn DigestDialog(run_id: RunId, digest: String, purpose: Purpose) -> impl IntoView {
    let sharer = use_sharer();
    let digest = view! {
        <pre class="preview tall" tabindex="0">
            {digest}
        </pre>
    };
    let verb = match purpose {
        Purpose::Read => {
            return view! {
                <Dialog title="What the agent reads" class="wide">
                    {digest}
                </Dialog>
            }
            .into_any();
        }
        Purpose::Share => "Share",
        Purpose::ShareAndFix => "Share and ask for a fix",
    };
    view! {
        <Dialog title="Share with the agent?" class="wide">
            <p>"The agent will be sent this, and can then read the run's whole log."</p>
            {digest}
            <div class="buttons end">
                <Button on_click=move || sharer.dialogs.close()>"Cancel"</Button>
                <Button on_click=move || sharer.share(run_id.clone(), purpose)>{verb}</Button>
            </div>
        </Dialog>
    }
    .into_any()
}

#[component]
pub fn SharingControls(run: Memo<Run>) -> impl IntoView {
    let sharer = use_sharer();
    let workspace = use_workspace();
    let sharing = Memo::new(move |_| run.read().sharing);
    let id = move || run.read_untracked().run_id.clone();
    let state = move || match sharing.get() {
        Sharing::Pending if workspace.read().agent_attached => "Agent sees it next turn",
        Sharing::Pending => "Not seen by an agent",
        Sharing::Seen => "Seen by the agent",
        Sharing::Forgotten => "Seen in an earlier conversation",
        Sharing::Held if run.read().was_sent => "Held back, after the agent had seen it",
        Sharing::Held => "Held back from the agent",
    };
    let can_share = move || matches!(sharing.get(), Sharing::Held | Sharing::Forgotten);
    let toggle = move || {
        if can_share() {
            sharer.show_digest(id(), Purpose::Share)
        } else {
            sharer.hold_back(id())
        }
    };
    view! {
        <div class="buttons push sharing">
            <span class="hint">{state}</span>
            <Button class="quiet" on_click=move || sharer.show_digest(id(), Purpose::Read)>
                "Digest"
            </Button>
            // A run that has been seen can still have more to tell.
            <Show when=move || sharing.get() != Sharing::Seen || run.read().is_running()>
                <Button class="quiet" on_click=toggle>
                    {move || if can_share() { "Share" } else { "Hold back" }}
                </Button>
            </Show>
        </div>
    }
    .into_any()
}
