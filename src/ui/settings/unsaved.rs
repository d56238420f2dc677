//! What has been typed in the editor and not saved. It waits in this tab, apart for each action,
//! through a look at another page, the editing of another action, and a reload.

use serde::{Deserialize, Serialize};

use crate::{
    model::{action::Action, fields::Fields, toolbox::Toolbox},
    ui::{kit::storage, state::Edited},
};

const OPEN: &str = "editor";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Typed {
    pub fields: Fields,
    pub is_prompt: bool,
    /// The action as it was when editing began. `None` for a new one.
    pub base: Option<Action>,
}

fn key(edited: &Edited) -> String {
    match edited {
        Edited::New => "unsaved".into(),
        Edited::Action(id) => format!("unsaved:{id}"),
    }
}

pub fn recall(edited: &Edited) -> Option<Typed> {
    storage::recall_in_tab(&key(edited))
}

/// What the editor shows when nothing has been typed.
pub fn untouched(toolbox: &Toolbox, edited: &Edited) -> Typed {
    let Edited::Action(id) = edited else {
        return Typed::default();
    };
    let base = toolbox.action(id).cloned();
    Typed {
        fields: base.as_ref().map_or_default(Action::to_fields),
        is_prompt: base
            .as_ref()
            .is_some_and(|action| action.prompt().is_some()),
        base,
    }
}

/// `None` when there is nothing to lose.
pub fn keep(edited: &Edited, typed: Option<&Typed>) {
    storage::remember_in_tab(&key(edited), typed);
    storage::remember_in_tab(OPEN, typed.map(|_| edited));
}

/// What the editor was open on before the reload, if anything typed there is unsaved.
pub fn interrupted() -> Option<Edited> {
    storage::recall_in_tab(OPEN)
}
