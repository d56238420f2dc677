//! A session as a Markdown document.

use std::{fmt::Write, sync::Arc};

use super::views::Views;
use crate::{
    backend::{markup::fenced, output},
    model::{
        agent::{Progress, ToolCall},
        changed::{Changed, ChangedFile},
        error::Result,
        ids::SessionId,
        message::{Body, Message},
    },
};

/// Piece by piece, so that a long session is never in memory whole.
pub(super) fn markdown(
    views: Arc<Views>,
    id: &SessionId,
) -> Result<impl Iterator<Item = Result<String>> + use<>> {
    let session = views.sessions.get(id)?;
    let title = format!("# {}\n\n", session.name.replace('\n', " "));
    // A message that is hidden, or was withdrawn meanwhile, is left out.
    let sections = views.transcript.ids(id)?.into_iter().map(move |id| {
        let message = views.find_message(&session.session_id, id)?;
        message.map_or(Ok(String::new()), |message| {
            section(&views, &session.session_id, &message)
        })
    });
    Ok(std::iter::once(Ok(title)).chain(sections))
}

fn section(views: &Views, session_id: &SessionId, message: &Message) -> Result<String> {
    let with_diffs = |changed| {
        // Its copies may have made room for newer ones.
        let patch = views
            .turns
            .patch(session_id, message.id, None)
            .unwrap_or_default();
        file_list(changed) + &fenced("diff", &patch)
    };
    let text = match &message.body {
        Body::User(prompt) => format!("## You\n\n{}", prompt.content.text()),
        Body::Assistant { content } => format!("## Agent\n\n{}", content.text()),
        Body::Thought { content } => format!("> {}", content.text().trim().replace('\n', "\n> ")),
        Body::Notice { text, .. } => format!("> **Quick Actions:** {}", text.replace('\n', "\n> ")),
        Body::Plan { steps } => steps.iter().fold(String::new(), |mut list, step| {
            _ = writeln!(
                list,
                "- [{}] {}",
                if step.status == Progress::Completed {
                    'x'
                } else {
                    ' '
                },
                step.text
            );
            list
        }),
        Body::Permission { request, answer } => {
            let answer = answer.as_deref().unwrap_or("not answered");
            format!(
                "**Asked:** {} ({answer})\n\n{}",
                request.call.title,
                call_blocks(&request.call)
            )
        }
        Body::ToolCall { call } => format!("**Tool:** {}\n\n{}", call.title, call_blocks(call)),
        Body::Changes(changed) => format!("## Changes\n\n{}", with_diffs(changed)),
        Body::Verdict(verdict) => {
            let warning = verdict
                .warning()
                .map_or_default(|warning| format!("**{warning}**\n\n"));
            format!(
                "## Verdict\n\n{}\n\n{warning}{}",
                verdict.summary,
                with_diffs(&verdict.changed)
            )
        }
        Body::Verification(verification) => {
            let runs = verification
                .runs
                .iter()
                .map(|run| format!("- {}: {}\n", run.name, run.summary()));
            std::iter::once(format!("## {}\n\n", verification.summary()))
                .chain(runs)
                .collect()
        }
        Body::QuickActionRun(run) => {
            let place = run.worktree().map(|folder| format!(", in {folder}"));
            let printed = output::plain_text(views.runs.card_output(&run.run_id)?);
            format!(
                "## Run: {}\n\n{}\n\n{}{}",
                run.name,
                run.summary() + &place.unwrap_or_default(),
                fenced("sh", &run.command),
                fenced("", &printed)
            )
        }
    };
    Ok(format!("{}\n\n", text.trim_end()))
}

fn call_blocks(call: &ToolCall) -> String {
    let diffs = call
        .diffs
        .iter()
        .map(|diff| fenced("diff", &format!("--- {}\n{}", diff.path, diff.patch)));
    [fenced("", &call.input), fenced("", &call.output)]
        .into_iter()
        .chain(diffs)
        .collect()
}

fn file_list(changed: &Changed) -> String {
    let line = |file: &ChangedFile| {
        let from = file
            .from
            .as_ref()
            .map_or_default(|from| format!("{from} to "));
        let reverted = if file.reverted { ", reverted" } else { "" };
        format!(
            "{} {from}{} (+{} -{}{reverted})\n",
            file.status.label(),
            file.path,
            file.added,
            file.removed
        )
    };
    let notes = changed.notes.iter().map(|note| format!("{note}\n"));
    fenced(
        "",
        &changed
            .files
            .iter()
            .map(line)
            .chain(notes)
            .collect::<String>(),
    )
}
