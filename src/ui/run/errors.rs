//! A list of errors, each of which leads to its lines in the log and in the project's file.

use leptos::prelude::*;

use super::{reading::Reading, source::SourceLines};
use crate::{
    model::log::{Diagnostic, Severity, Target},
    ui::state::CurrentProject,
};

#[component]
pub fn DiagnosticList(reading: Reading, diagnostics: Memo<Vec<Diagnostic>>) -> impl IntoView {
    let CurrentProject(project) = expect_context();
    let folder = reading
        .run
        .get_untracked()
        .folder
        .or_else(|| Some(project.get_untracked()?.path));
    let prefix = folder.map_or_default(|folder| folder + "/");
    let opened = RwSignal::new(None::<String>);
    let row = move |Diagnostic {
                        line,
                        severity,
                        location,
                        message,
                    }| {
        let (class, word) = match severity {
            Severity::Error => ("ink-red", "error"),
            Severity::Warning => ("ink-yellow", "warning"),
        };
        let jump = move |_| reading.go_to(Target::Line(line));
        let place = location.map(|location| {
            let shown = location
                .strip_prefix(&prefix)
                .unwrap_or(&location)
                .to_owned();
            let own = Some(location);
            let is_open = Memo::new({
                let own = own.clone();
                move |_| *opened.read() == own
            });
            let toggle = move |_| opened.set(own.clone().filter(|_| !is_open.get()));
            view! {
                <button
                    type="button"
                    class="place clip"
                    aria-expanded=move || is_open.get().to_string()
                    on:click=toggle
                >
                    <bdi>{shown}</bdi>
                </button>
            }
        });
        view! {
            <li on:click=jump>
                <span class=class>{word}</span>
                {place}
                <button type="button" class="clip" title=message.clone()>
                    {message.clone()}
                </button>
            </li>
        }
    };
    let source = move || {
        let is_listed = |found: &Diagnostic| found.location == *opened.read();
        let location = opened
            .get()
            .filter(|_| diagnostics.read().iter().any(is_listed))?;
        Some(view! { <SourceLines run_id=reading.run_id() location /> })
    };
    view! {
        <ul class="diagnostics" aria-label="Errors and warnings">
            {move || diagnostics.get().into_iter().map(&row).collect_view()}
        </ul>
        {source}
    }
    .into_any()
}
