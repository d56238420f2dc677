//! Which errors of a rerun are gone, still there and new.

use super::Briefings;
use crate::{
    backend::{digest::MAX_DIAGNOSTICS, secrets::Mask},
    model::{
        error::Result,
        log::{Diagnostic, Severity},
        run::{Run, Sharing},
    },
};

impl Briefings {
    /// Empty unless a fix loop has repeated a run that the agent may know of, and it failed again.
    pub(super) async fn compare_with_earlier(
        &self,
        run: &Run,
        mask: &Mask,
    ) -> Result<Vec<(&'static str, String)>> {
        let earlier = run
            .rerun_of
            .as_ref()
            .filter(|_| run.status().is_failure())
            .and_then(|id| self.runs.get_for_agent(id).ok());
        let Some(earlier) = earlier.filter(|earlier| earlier.sharing != Sharing::Held) else {
            return Ok(Vec::new());
        };
        let Some(earlier_mask) = self.runs.mask_of(&earlier).await? else {
            return Ok(Vec::new());
        };
        let mut gone = self.errors(&earlier, &earlier_mask)?;
        let now = self.errors(run, mask)?;
        // A list that is cut short would call errors gone or new that are neither.
        if !(1..MAX_DIAGNOSTICS).contains(&gone.len().max(now.len())) {
            return Ok(Vec::new());
        }
        let (still, new): (Vec<_>, Vec<_>) = now.into_iter().partition(|error| {
            let index = gone.iter().position(|old| identity(old) == identity(error));
            index.map(|index| gone.remove(index)).is_some()
        });
        Ok(vec![
            ("Errors gone since the run before", listed(&gone)),
            ("Errors still there", listed(&still)),
            ("Errors that are new", listed(&new)),
        ])
    }

    fn errors(&self, run: &Run, mask: &Mask) -> Result<Vec<Diagnostic>> {
        let mut errors = self.runs.masked_diagnostics(run, mask)?;
        errors.retain(|found| found.severity == Severity::Error);
        Ok(errors)
    }
}

/// An edit moves an error to another line, and a test takes another time in each run.
fn identity(error: &Diagnostic) -> (Option<&str>, &str) {
    let file = error
        .location
        .as_deref()
        .and_then(|location| location.split(':').next());
    let timed = error
        .message
        .rsplit_once(" (")
        .filter(|(_, end)| end.starts_with(|c: char| c.is_ascii_digit()) && end.ends_with("s)"));
    (file, timed.map_or(&error.message, |(message, _)| message))
}

fn listed(errors: &[Diagnostic]) -> String {
    let lines = errors.iter().map(|error| match &error.location {
        Some(location) => format!("\n- {location}: {}", error.message),
        None => format!("\n- {}", error.message),
    });
    std::iter::once(errors.len().to_string())
        .chain(lines)
        .collect()
}
