//! Deleting actions. Each delete can be undone for as long as the tab is open.

use leptos::{html, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    model::{
        action::Action,
        ids::ActionId,
        toolbox::{Deleted, Toolbox},
    },
    rpc,
    ui::kit::{Button, Icon, IconButton, Requests, dom, storage},
};

/// Context.
#[derive(Clone, Copy)]
pub struct Deletions {
    list: RwSignal<Vec<Deletion>>,
    /// Until its Undo has taken the focus.
    latest: StoredValue<Option<ActionId>>,
    toolbox: RwSignal<Toolbox>,
    requests: Requests,
}

#[derive(Clone, Serialize, Deserialize)]
struct Deletion {
    notice: String,
    deleted: Deleted,
}

impl Deletions {
    pub fn new() -> Self {
        Self {
            list: storage::signal_in_tab("deletions", |_| {}),
            latest: StoredValue::default(),
            toolbox: expect_context(),
            requests: expect_context(),
        }
    }

    pub fn delete(self, action: &Action) {
        let notice = match self
            .toolbox
            .read()
            .actions
            .iter()
            .find(|other| other.on_failure() == Some(&action.id))
        {
            Some(other) => format!(
                "Deleted \"{}\". It no longer follows a failure of \"{}\".",
                action.name, other.name
            ),
            None => format!("Deleted \"{}\".", action.name),
        };
        let request = rpc::delete_action(action.id.clone());
        self.requests
            .send_once(format!("delete {}", action.id), async move {
                request.await.map(|deleted| self.add(notice, deleted))
            });
    }

    fn add(self, notice: String, mut deleted: Deleted) {
        self.forget(&deleted.id);
        self.latest.set_value(Some(deleted.id.clone()));
        self.list.update(|list| {
            // Deletions share the order from before the first, so that they can be undone in any
            // order.
            if let Some(earlier) = list.last().map(|last| &last.deleted.order)
                && earlier
                    .iter()
                    .filter(|id| deleted.order.contains(id))
                    .eq(&deleted.order)
            {
                deleted.order.clone_from(earlier);
            }
            list.push(Deletion { notice, deleted });
        });
    }

    fn undo(self, deleted: Deleted) {
        let id = deleted.id.clone();
        self.requests
            .send_once(format!("restore {id}"), async move {
                rpc::restore_action(deleted)
                    .await
                    .map(|()| self.forget(&id))
            });
    }

    fn forget(self, id: &ActionId) {
        self.list
            .update(|list| list.retain(|deletion| deletion.deleted.id != *id));
    }
}

#[component]
pub fn DeletionList() -> impl IntoView {
    let deletions = expect_context::<Deletions>();
    // A delete that ended while the list was away takes no focus.
    deletions.latest.set_value(None);
    view! {
        <div class="deletions" role="status">
            <For
                each=move || deletions.list.get()
                key=|deletion| deletion.deleted.id.clone()
                let(deletion)
            >
                <UndoOffer deletion />
            </For>
        </div>
    }
}

#[component]
fn UndoOffer(deletion: Deletion) -> impl IntoView {
    let deletions = expect_context::<Deletions>();
    let Deletion { notice, deleted } = deletion;
    let id = deleted.id.clone();
    let undo = NodeRef::<html::Button>::new();
    if deletions
        .latest
        .write_value()
        .take_if(|latest| *latest == id)
        .is_some()
    {
        dom::focus_soon(undo);
    }
    view! {
        <div class="toast">
            <span class="grow">{notice}</span>
            <Button node_ref=undo on_click=move || deletions.undo(deleted.clone())>
                "Undo"
            </Button>
            <IconButton icon=Icon::Cross label="Dismiss" on_click=move || deletions.forget(&id) />
        </div>
    }
}
