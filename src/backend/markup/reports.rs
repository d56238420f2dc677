//! The cards of what has changed, of a fix loop's verdict and of a Verify. `ui/chat/report.rs` acts
//! on their `data-` attributes.

use std::fmt::Write;

use html_escape::{encode_double_quoted_attribute as attribute, encode_text};

use super::diff;
use crate::backend::worktree::patch::Readable;
use crate::model::{
    changed::{Changed, ChangedFile, NoDiff},
    outcome::Status,
    verdict::{FixOutcome, Verdict, Verification},
    wording,
};

const MOST_ROWS: usize = 200;
/// A change of no more than this is shown unfolded while it is the latest.
const UNFOLDED_FILES: usize = 4;
const UNFOLDED_LINES: usize = 80;

pub fn changes(changed: &Changed) -> String {
    let title = format!("{} changed", wording::count(changed.files.len(), "file"));
    head(
        "",
        if changed.files.is_empty() {
            "Files changed"
        } else {
            &title
        },
        changed,
    ) + &body(changed)
}

pub fn uncommitted(changed: &Changed) -> String {
    if changed.files.is_empty() && changed.notes.is_empty() {
        return r#"<p class="card-notice">Everything is committed.</p>"#.into();
    }
    let title = wording::count(changed.files.len(), "file");
    if changed.files.is_empty() {
        body(changed)
    } else {
        head("", &title, changed) + &body(changed)
    }
}

pub fn verdict(verdict: &Verdict) -> String {
    let tone = match verdict.outcome {
        _ if verdict.is_proven() => "good",
        FixOutcome::Passed => "doubtful",
        FixOutcome::GaveUp => "bad",
        FixOutcome::Stopped => "",
    };
    let mut html = head(tone, &verdict.summary, &verdict.changed);
    if let Some(warning) = verdict.warning() {
        _ = write!(
            html,
            r#"<p class="card-notice doubtful">{}</p>"#,
            encode_text(&warning)
        );
    }
    html + &body(&verdict.changed)
}

pub fn verification(verification: &Verification) -> String {
    let runs = &verification.runs;
    let tone = match verification.success {
        true if runs.iter().any(|run| run.stale) => "doubtful",
        true => "good",
        false
            if runs
                .iter()
                .any(|run| run.has_failed() || run.error.is_some()) =>
        {
            "bad"
        }
        false => "",
    };
    let mut html = head(tone, &verification.summary(), &Changed::default());
    for run in runs {
        let ink = match run.status {
            Some(Status::Succeeded) => "ink-green",
            _ if run.has_failed() || run.error.is_some() => "ink-red",
            _ => "muted",
        };
        let name = encode_text(&run.name);
        _ = match &run.run_id {
            Some(id) => write!(
                html,
                r#"<p class="report-row"><button type="button" class="link" data-reveal="{id}">{name}</button>"#
            ),
            None => write!(html, r#"<p class="report-row"><span>{name}</span>"#),
        };
        _ = write!(
            html,
            r#"<span class="{ink}">{}</span></p>"#,
            encode_text(&run.summary())
        );
    }
    html
}

fn head(tone: &str, title: &str, changed: &Changed) -> String {
    let files = || changed.files.iter();
    let lines = counts(
        files().map(|file| file.added).sum(),
        files().map(|file| file.removed).sum(),
    );
    let kept = || files().filter(|file| !file.not_kept && changed.snapshot.is_some());
    let (reverted, standing): (Vec<_>, Vec<_>) = kept().partition(|file| file.reverted);
    let label = if standing.len() < changed.files.len() {
        "Revert the rest"
    } else {
        "Revert"
    };
    format!(
        r#"<div class="card-head {tone}"><strong>{}</strong>{lines}<div class="buttons push">{}{}</div></div>"#,
        encode_text(title),
        button("", "Undo revert", "Undo revert", &reverted, changed),
        button("", label, label, &standing, changed),
    )
}

/// The files are all reverted, or none is.
fn button(
    class: &str,
    text: &str,
    label: &str,
    files: &[&ChangedFile],
    changed: &Changed,
) -> String {
    let Some(first) = files.first() else {
        return String::new();
    };
    let act = if first.reverted {
        "data-undo"
    } else {
        "data-revert"
    };
    // No paths means all.
    let named = files.iter().filter(|_| files.len() < changed.files.len());
    let paths: Vec<_> = named.map(|file| &file.path).collect();
    format!(
        r#"<button type="button" class="button {class}" aria-label="{}" {act}="{}">{text}</button>"#,
        attribute(label),
        attribute(&serde_json::json!(paths).to_string()),
    )
}

fn counts(added: usize, removed: usize) -> String {
    if added + removed == 0 {
        return String::new();
    }
    let [added, removed] = [added, removed].map(wording::number);
    format!(
        r#"<span class="aside ink-green">+{added}</span><span class="aside ink-red">−{removed}</span>"#
    )
}

fn body(changed: &Changed) -> String {
    let files = &changed.files;
    let lines: usize = files.iter().map(|file| file.added + file.removed).sum();
    let unfolds = files.len() <= UNFOLDED_FILES && lines <= UNFOLDED_LINES;
    let rows = files
        .iter()
        .take(MOST_ROWS)
        .map(|file| row(file, unfolds, changed));
    let more = (files.len() > MOST_ROWS).then(|| {
        format!(
            "{} are not listed here.",
            wording::count(files.len() - MOST_ROWS, "more file")
        )
    });
    let notes = more
        .iter()
        .chain(&changed.notes)
        .map(|note| format!(r#"<p class="card-notice">{}</p>"#, encode_text(note)));
    rows.chain(notes).collect()
}

fn row(file: &ChangedFile, unfolds: bool, changed: &Changed) -> String {
    let from = file
        .from
        .as_ref()
        .map_or_default(|from| format!("{from} → "));
    let remarks = [
        file.no_diff.map(NoDiff::label),
        file.not_kept.then_some("cannot be reverted"),
        file.reverted.then_some("reverted"),
    ];
    let line = format!(
        r#"<span class="aside kind">{}</span><span class="mono path">{}</span>{}<span class="aside">{}</span>"#,
        file.status.label(),
        encode_text(&(from + &file.path)),
        counts(file.added, file.removed),
        remarks.into_iter().flatten().collect::<Vec<_>>().join(", "),
    );
    let shown = if file.added + file.removed == 0 {
        format!(r#"<p class="report-row">{line}</p>"#)
    } else {
        let unfolds = if unfolds && !file.reverted {
            " data-unfolds"
        } else {
            ""
        };
        let path = serde_json::json!(file.paths().collect::<Vec<_>>()).to_string();
        let path = attribute(&path);
        format!(
            r#"<details class="step"><summary class="report-row" data-diff="{path}"{unfolds}>{line}</summary><div></div></details>"#
        )
    };
    let verb = if file.reverted { "Undo" } else { "Revert" };
    let can_revert = changed.snapshot.is_some() && changed.files.len() > 1 && !file.not_kept;
    let button = can_revert.then(|| {
        button(
            "quiet",
            verb,
            &format!("{verb} {}", file.path),
            &[file],
            changed,
        )
    });
    let class = if file.reverted {
        "changed-file reverted"
    } else {
        "changed-file"
    };
    format!(
        r#"<div class="{class}">{shown}{}</div>"#,
        button.unwrap_or_default()
    )
}

/// The diffs of these files.
pub fn diffs(changes: &Readable, files: &[ChangedFile]) -> String {
    files
        .iter()
        .filter_map(|file| Some(diff::of_files(&file.path, &changes.texts(file)?)))
        .collect()
}
