//! `quick-actions check`: what Settings would say of the actions file.

use std::{path::PathBuf, process::ExitCode};

use anyhow::ensure;

use crate::{
    backend::{
        service::review,
        store::{DataFolder, ListFile},
    },
    model::{action::Action, wording},
};

pub fn check(file: Option<PathBuf>, folder: &DataFolder) -> anyhow::Result<ExitCode> {
    ensure!(
        file.as_ref().is_none_or(|file| file.exists()),
        "There is no file {}",
        file.unwrap_or_default().display()
    );
    let path = file.unwrap_or_else(|| folder.actions());
    let listing = ListFile::<Action>::new(path.clone()).get();
    let review = review(&listing);
    let errors: Vec<_> = review
        .broken
        .iter()
        .chain(&review.problems)
        .map(|problem| ("error", problem))
        .collect();
    for (severity, problem) in errors
        .iter()
        .copied()
        .chain(review.remarks.iter().map(|remark| ("warning", remark)))
    {
        let column = problem.column.map_or_default(|column| format!(":{column}"));
        println!(
            "{}:{}{column}: {severity}: {}",
            path.display(),
            problem.line,
            problem.message
        );
    }
    let counts = [
        (listing.items.len(), "action"),
        (errors.len(), "error"),
        (review.remarks.len(), "warning"),
    ];
    println!(
        "{}",
        counts
            .map(|(amount, noun)| wording::count(amount, noun))
            .join(", ")
    );
    Ok(if errors.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
