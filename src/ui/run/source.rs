//! The lines of a file that an error points to, and a link that opens them in the person's editor.

use leptos::{html, prelude::*, task::spawn_local};

use crate::{
    model::{ids::RunId, log::SourceView},
    rpc,
    ui::kit::{Select, SelectOption, dom, storage},
};

const EDITOR_KEY: &str = "editor-link";
/// The last stands for any link that is none of the others.
const EDITORS: [(&str, &str); 5] = [
    ("vscode://file{path}:{line}:{column}", "VS Code"),
    ("cursor://file{path}:{line}:{column}", "Cursor"),
    ("zed://file{path}:{line}:{column}", "Zed"),
    ("idea://open?file={path}&line={line}", "IntelliJ IDEA"),
    (OTHER, "Other"),
];
const OTHER: &str = "editor://{path}:{line}:{column}";

#[component]
pub fn SourceLines(run_id: RunId, location: String) -> impl IntoView {
    let source = RwSignal::new(None::<SourceView>);
    let problem = RwSignal::new(String::new());
    let frame = NodeRef::<html::Div>::new();
    spawn_local(async move {
        match rpc::read_source(run_id, location).await {
            Ok(read) => _ = source.try_set(Some(read)),
            Err(error) => _ = problem.try_set(error.message),
        }
        // A transcript that stays at its end would push it out of view.
        request_animation_frame(move || {
            _ = frame
                .try_get_untracked()
                .flatten()
                .map(|frame| dom::reveal(&frame))
        });
    });
    let scheme = RwSignal::new(storage::recall(EDITOR_KEY).unwrap_or(EDITORS[0].0.into()));
    let choose = move |chosen: String| {
        storage::remember(EDITOR_KEY, &chosen);
        scheme.set(chosen);
    };
    let editor = Signal::derive(move || {
        let known = EDITORS.iter().find(|(link, _)| *link == *scheme.read());
        known.map_or(OTHER, |(link, _)| link).to_owned()
    });
    let link = move || {
        let parts = source.get()?.link_parts;
        let parts = ["{path}", "{line}", "{column}"].into_iter().zip(parts);
        Some(parts.fold(scheme.get(), |link, (name, part)| link.replace(name, &part)))
    };
    let options = Vec::from(EDITORS.map(|(link, name)| SelectOption::new(link, name)));
    view! {
        <div node_ref=frame class="source" role="group" aria-label="Source">
            <p class="hint">{problem}</p>
            <div
                class="lines"
                inner_html=move || source.get().map_or_default(|source| source.html)
            ></div>
            <div class="buttons" hidden=move || source.read().is_none()>
                <a class="button" rel="external" href=link>
                    "Open in editor"
                </a>
                <Select label="Editor" options value=editor on_choose=choose />
                <input
                    type="text"
                    class="mono"
                    aria-label="Link to the editor"
                    hidden=move || editor.get() != OTHER
                    prop:value=scheme
                    on:input=move |event| choose(event_target_value(&event))
                />
                <span class="hint clip path">
                    <bdi>{move || source.get().map(|source| source.path)}</bdi>
                </span>
            </div>
        </div>
    }
    .into_any()
}
