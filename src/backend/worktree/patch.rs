//! Changes as a person reads them: renames paired, lines counted, and diffs.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use similar::TextDiff;

use super::{PathChange, Version};
use crate::model::{
    changed::{ChangedFile, FileStatus, NoDiff},
    limits,
};

/// Out of time, a diff is only coarser, and a rename with edits shows as two files.
const TIME_TO_DIFF: Duration = Duration::from_millis(200);
/// As in git.
const ALIKE: f32 = 0.5;
const BINARY_SIGN_BYTES: usize = 8000;

/// Changes, and a way to the bytes of their versions.
pub struct Readable<'a> {
    pub paths: &'a [PathChange],
    pub bytes: &'a dyn Fn(&Path, &Version) -> Option<Vec<u8>>,
}

impl Readable<'_> {
    pub fn files(&self) -> Vec<ChangedFile> {
        let deadline = Instant::now() + TIME_TO_DIFF;
        let (mut gone, rest): (Vec<_>, Vec<_>) =
            self.paths.iter().partition(|change| change.after.is_none());
        let mut pairs: Vec<_> = rest.into_iter().map(|change| (change, change)).collect();
        let is_same = |old: &PathChange, new: &PathChange| {
            old.before
                .zip(new.after)
                .is_some_and(|(old, new)| old.content == new.content && old.size > 0)
        };
        let is_alike = |old: &PathChange, new: &PathChange| {
            Instant::now() < deadline
                && self
                    .sides(old, new)
                    .is_ok_and(|[old, new]| !old.is_empty() && diff(&old, &new).ratio() >= ALIKE)
        };
        for is_rename in [&is_same as &dyn Fn(_, _) -> _, &is_alike] {
            for (old, new) in pairs.iter_mut().filter(|(old, _)| old.before.is_none()) {
                if let Some(index) = gone.iter().position(|gone| is_rename(gone, new)) {
                    *old = gone.remove(index);
                }
            }
        }
        pairs.extend(gone.into_iter().map(|change| (change, change)));
        pairs.sort_by_key(|(_, new)| &new.path);
        pairs
            .into_iter()
            .map(|(old, new)| self.file(old, new))
            .collect()
    }

    fn file(&self, old: &PathChange, new: &PathChange) -> ChangedFile {
        let status = match (old.before, new.after) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ if old.path == new.path => FileStatus::Modified,
            _ => FileStatus::Renamed,
        };
        let counts = self.sides(old, new).map(|[old, new]| {
            let diff = diff(&old, &new);
            let edits = diff
                .ops()
                .iter()
                .filter(|op| op.tag() != similar::DiffTag::Equal);
            edits.fold((0, 0), |sum, op| {
                (sum.0 + op.new_range().len(), sum.1 + op.old_range().len())
            })
        });
        let (added, removed) = counts.unwrap_or_default();
        ChangedFile {
            path: new.path.to_string_lossy().into(),
            status,
            added,
            removed,
            from: (status == FileStatus::Renamed).then(|| old.path.to_string_lossy().into()),
            no_diff: counts.err(),
            not_kept: false,
            reverted: false,
        }
    }

    /// Before and after.
    pub fn texts(&self, file: &ChangedFile) -> Option<[String; 2]> {
        let at = |path: &str| {
            self.paths
                .iter()
                .find(|change| change.path.to_string_lossy() == path)
        };
        self.sides(
            at(file.from.as_ref().unwrap_or(&file.path))?,
            at(&file.path)?,
        )
        .ok()
    }

    fn sides(&self, old: &PathChange, new: &PathChange) -> Result<[String; 2], NoDiff> {
        if new.changes_only_mode() {
            return Err(NoDiff::Mode);
        }
        Ok([
            self.text(old.path(), old.before)?,
            self.text(new.path(), new.after)?,
        ])
    }

    fn text(&self, path: &Path, version: Option<Version>) -> Result<String, NoDiff> {
        let Some(version) = version else {
            return Ok(String::new());
        };
        if version.size > limits::DIFFED_FILE_BYTES {
            return Err(NoDiff::Large);
        }
        let bytes = (self.bytes)(path, &version).ok_or(NoDiff::Unknown)?;
        if bytes.iter().take(BINARY_SIGN_BYTES).any(|byte| *byte == 0) {
            return Err(NoDiff::Binary);
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// In the unified format, with each file's names ahead of its hunks.
    pub fn patch<'a>(&self, files: impl IntoIterator<Item = &'a ChangedFile>) -> String {
        let of = |file: &ChangedFile| {
            let [old, new] = self.texts(file)?;
            let name = |side, path: &str, lacks| {
                if file.status == lacks {
                    "/dev/null".into()
                } else {
                    format!("{side}/{}", path.replace('\n', " "))
                }
            };
            let before = name(
                "a",
                file.from.as_ref().unwrap_or(&file.path),
                FileStatus::Added,
            );
            let after = name("b", &file.path, FileStatus::Deleted);
            Some(
                diff(&old, &new)
                    .unified_diff()
                    .header(&before, &after)
                    .to_string(),
            )
        };
        files.into_iter().filter_map(of).collect()
    }
}

pub fn diff<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure()
        .timeout(TIME_TO_DIFF)
        .diff_lines(old, new)
}
