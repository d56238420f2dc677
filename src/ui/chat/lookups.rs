//! A run of the agent's reads and searches, folded into one line.

use leptos::prelude::*;

use super::{agent_work::ProgressMark, entry::EntryView};
use crate::{
    model::{
        agent::{CallKind, Progress},
        message::{Body, MessageId},
        wording,
    },
    ui::state::OpenChat,
};

#[component]
pub fn Lookups(first: MessageId) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let slots = move || {
        let mut slots = chat.entries.get();
        slots.drain(..slots.partition_point(|slot| slot.id < first));
        slots.truncate(slots.iter().take_while(|slot| slot.is_lookup).count());
        slots
    };
    let summary = move || {
        let (mut reads, mut searches, mut failures, mut progress) = (0, 0, 0, Progress::Completed);
        for slot in slots() {
            if let Body::ToolCall { call } = &slot.entry.read().message.body {
                *if call.kind == CallKind::Read {
                    &mut reads
                } else {
                    &mut searches
                } += 1;
                match call.status {
                    Progress::Completed => {}
                    Progress::Failed => failures += 1,
                    other => progress = other,
                }
            }
        }
        let text = match (reads, searches) {
            (_, 0) => format!("Read {}", wording::count(reads, "file")),
            (0, _) => format!("Searched {}", wording::count(searches, "time")),
            _ => format!(
                "Read {}, searched {}",
                wording::count(reads, "file"),
                wording::count(searches, "time")
            ),
        };
        view! {
            <ProgressMark progress is_moving=chat.is_agent_busy() />
            {text}
            {(failures > 0).then(|| format!(" ({failures} failed)"))}
        }
    };
    view! {
        <details class="step lookups" data-role="lookups">
            <summary>{summary}</summary>
            <For each=slots key=|slot| slot.id let(slot)>
                <EntryView entry=slot.entry />
            </For>
        </details>
    }
    .into_any()
}
