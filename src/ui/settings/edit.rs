//! One action as it is being edited, and saving it. What was typed stays until a save has
//! succeeded.

use leptos::prelude::*;
use serde_json::Value;

use super::{
    form::Form,
    unsaved::{self, Typed},
};
use crate::{
    model::{
        action::Action,
        action_fields::{self, KEYS},
        error::Error,
        fields::Fields,
        wording,
    },
    rpc,
    ui::{
        kit::Toasts,
        state::{Edited, Editing},
    },
};

#[derive(Clone, Copy)]
pub struct Edit {
    pub form: Form,
    pub is_prompt: RwSignal<bool>,
    /// The action as it was when editing began. `None` for a new one.
    pub base: RwSignal<Option<Action>>,
    edited: StoredValue<Edited>,
    is_saving: StoredValue<bool>,
    editing: Editing,
    toasts: Toasts,
}

impl Edit {
    pub fn new(edited: Edited, start: Typed) -> Self {
        let edit = Self {
            form: Form::new(RwSignal::new(start.fields)),
            is_prompt: RwSignal::new(start.is_prompt),
            base: RwSignal::new(start.base),
            edited: StoredValue::new(edited),
            is_saving: StoredValue::new(false),
            editing: expect_context(),
            toasts: expect_context(),
        };
        Effect::new(move || {
            let typed = edit.typed();
            unsaved::keep(
                &edit.edited.read_value(),
                edit.has_changes().then_some(&typed),
            );
        });
        edit
    }

    fn typed(self) -> Typed {
        Typed {
            fields: self.form.fields.get(),
            is_prompt: self.is_prompt.get(),
            base: self.base.get(),
        }
    }

    /// Every field, with `null` for those that are not set, and without the other kind's text.
    pub fn fields(self) -> Fields {
        let typed = self.form.fields.read();
        let unused = if self.is_prompt.get() {
            "command"
        } else {
            "text"
        };
        let value = |key: &str| {
            typed
                .get(key)
                .filter(|_| key != unused)
                .cloned()
                .unwrap_or_default()
        };
        let mut fields: Fields = KEYS
            .iter()
            .map(|&key| (key.to_owned(), value(key)))
            .collect();
        if let Some(ms) = fields["timeoutMs"]
            .as_str()
            .and_then(wording::parse_duration)
        {
            fields["timeoutMs"] = ms.into();
        }
        fields
    }

    fn has_changes(self) -> bool {
        let fields = self.fields();
        match &*self.base.read() {
            Some(base) => base.patched(&fields).ok().as_ref() != Some(base),
            None => fields
                .values()
                .any(|value| !value.is_null() && *value != Value::Array(Vec::new())),
        }
    }

    /// With the validator that the server uses, so most mistakes need no request.
    pub fn check(self, fields: &Fields) -> Option<Action> {
        self.form.error.set(None);
        Action::draft(fields)
            .map_err(|error| self.refuse(error))
            .ok()
    }

    fn refuse(self, mut error: Error) {
        let Some(is_prompt) = self.is_prompt.try_get_untracked() else {
            return;
        };
        if is_prompt && error.field.as_deref() == Some("command") {
            error = error.at("text");
        }
        if let Some(field) = &error.field {
            self.form.focus(field);
        }
        self.form.error.set(Some(error));
    }

    pub fn save(self) {
        self.save_as(self.fields(), self.base.get());
    }

    /// As an edit of `base`, or as a new action.
    pub fn save_as(self, fields: Fields, base: Option<Action>) {
        let Some(sent) = self.check(&fields).filter(|_| !self.is_saving.get_value()) else {
            return;
        };
        let edited = self.edited.get_value();
        let typed_before = self.fields();
        let remark =
            action_fields::timeout_remark(&fields).map_or_default(|remark| format!(" {remark}"));
        self.is_saving.set_value(true);
        // Not an `Action`: the save must be finished also if the person has left the page.
        leptos::task::spawn_local(async move {
            let saved = match base {
                Some(base) => rpc::update_action(base.id.clone(), fields, Some(base)).await,
                None => rpc::create_action(fields).await,
            };
            self.is_saving.try_set_value(false);
            let saved = match saved {
                Ok(saved) => saved,
                Err(error) => return self.refuse(error),
            };
            self.toasts
                .note(format!("Saved \"{}\".{remark}", saved.name));
            if self.base.is_disposed() || untrack(|| self.fields()) == typed_before {
                unsaved::keep(&edited, None);
                self.editing.close(&edited);
            } else {
                self.go_on_from(Action {
                    id: saved.id,
                    ..sent
                });
            }
        });
    }

    /// What was typed while a save was on its way is an edit of what that saved.
    fn go_on_from(self, saved: Action) {
        let next = Edited::Action(saved.id.clone());
        if next == self.edited.get_value() {
            return self.base.set(Some(saved));
        }
        unsaved::keep(&self.edited.get_value(), None);
        unsaved::keep(
            &next,
            Some(&Typed {
                base: Some(saved),
                ..untrack(|| self.typed())
            }),
        );
        self.editing.open.set(Some(next));
    }

    pub fn cancel(self) {
        let edited = self.edited.get_value();
        unsaved::keep(&edited, None);
        self.editing.close(&edited);
    }
}
