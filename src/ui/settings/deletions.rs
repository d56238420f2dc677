//! Deleting actions. Each delete can be undone for as long as the tab is open.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    model::{action::Action, toolbox::Deleted},
    rpc,
    ui::{
        kit::{Erase, Icon, button, dom, each, icon_button},
        state::{App, use_app},
    },
};

#[derive(Clone, Copy)]
pub struct Deletions(RwSignal<Vec<Deletion>>);

#[derive(Clone, Serialize, Deserialize)]
struct Deletion {
    notice: String,
    deleted: Deleted,
}

impl Deletions {
    pub fn new() -> Self {
        Self(dom::kept_in_tab("deletions", |_| {}))
    }

    pub fn delete(self, app: App, action: &Action) {
        let names_it = |other: &&Action| {
            other.command().is_some_and(|command| command.on_failure.as_ref() == Some(&action.id))
        };
        let notice = match app.toolbox.read().actions.iter().find(names_it) {
            Some(other) => {
                format!("Deleted \"{}\". It no longer follows a failure of \"{}\".", action.name, other.name)
            }
            None => format!("Deleted \"{}\".", action.name),
        };
        let call = rpc::delete_action(action.id.clone());
        app.call_once(format!("delete {}", action.id), async move {
            let mut deleted = call.await?;
            self.forget(&deleted.id);
            self.0.update(|deletions| {
                // With one order for all, they find their places in whatever order they come back.
                if let Some(earlier) = deletions.last().map(|last| &last.deleted.order) {
                    let (known, present) =
                        (earlier.iter().filter(|id| deleted.order.contains(id)), &deleted.order);
                    if known.eq(present) {
                        deleted.order.clone_from(earlier);
                    }
                }
                deletions.push(Deletion { notice, deleted });
            });
            dom::focus_soon(".deletions .toast:last-child .button".into());
            Ok(())
        });
    }

    fn undo(self, app: App, deleted: Deleted) {
        let id = deleted.id.clone();
        app.call_once(format!("restore {id}"), async move {
            rpc::restore_action(deleted).await.map(|()| self.forget(&id))
        });
    }

    fn forget(self, id: &str) {
        self.0.update(|deletions| deletions.retain(|deletion| deletion.deleted.id != id));
    }
}

#[component]
pub fn DeletionList() -> impl IntoView {
    let (app, deletions) = (use_app(), expect_context::<Deletions>());
    let offer = move |Deletion { notice, deleted }| {
        let id = deleted.id.clone();
        view! {
            <div class="toast">
                <span class="grow">{notice}</span>
                {button("", None, "Undo", move || deletions.undo(app, deleted.clone()))}
                {icon_button(Icon::Cross, "Dismiss", move || deletions.forget(&id))}
            </div>
        }
    };
    view! {
        <div class="deletions" role="status">{each(move || deletions.0.get(), |deletion| deletion.deleted.id.clone(), offer)}</div>
    }
    .erase()
}
