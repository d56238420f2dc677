//! What to do about a save that met another's edit, or found its action gone.

use leptos::prelude::*;

use super::{differences::DifferenceTable, edit::Edit};
use crate::{
    model::merge::merge,
    ui::{kit::Button, state::use_toolbox},
};

#[component]
pub fn Conflict(edit: Edit) -> impl IntoView {
    let toolbox = use_toolbox();
    let saved = move || toolbox.read().action(&edit.base.get()?.id).cloned();
    let merged = move || {
        let base = edit.base.get()?;
        Some(merge(&base, &saved()?, &base.patched(&edit.fields()).ok()?))
    };
    // What does not conflict is kept from both.
    let replace = move || match merged() {
        Some(merged) => edit.save_as(merged.fields, saved()),
        None => edit.save(),
    };
    view! {
        {move || {
            merged()
                .map(|merged| {
                    view! {
                        <DifferenceTable
                            differences=merged.conflicts
                            saved_heading="Saved now"
                            new_heading="Mine"
                        />
                    }
                })
        }}
        <div class="buttons">
            <Show when=move || saved().is_some()>
                <Button on_click=replace>"Replace it with mine"</Button>
            </Show>
            <Button on_click=move || {
                edit.save_as(edit.fields(), None)
            }>"Save mine as a new action"</Button>
        </div>
    }
}
