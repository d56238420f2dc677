//! Which git checkout a folder is in. Only git's own small files are read, and nothing runs.

use std::path::{Path, PathBuf};

use super::text;

pub struct Checkout {
    pub root: PathBuf,
    /// The git folder that all the worktrees of a repository share.
    pub repository: PathBuf,
}

impl Checkout {
    /// The innermost one. `folder` has no symlinks in it.
    pub fn holding(folder: &Path) -> Option<Self> {
        let is_root = |root: &&Path| root.join(".git").is_file() || root.join(".git/HEAD").exists();
        let root = folder.ancestors().find(is_root)?;
        let own = root.join(".git");
        let linked = follow(&own, "gitdir:").or_else(|| own.canonicalize().ok())?;
        // A repository names each of its worktrees. A copy of one, or a folder that only claims to
        // be one, is not.
        let is_worktree = follow(&linked.join("gitdir"), "") == Some(own);
        let shared = follow(&linked.join("commondir"), "").filter(|_| is_worktree);
        Some(Self {
            root: root.to_owned(),
            repository: shared.unwrap_or(linked),
        })
    }
}

/// The path that a file holds after `prefix`, which may be relative to the file.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let content = text::read(file, 8192).ok()?;
    file.parent()?
        .join(content.strip_prefix(prefix)?.trim())
        .canonicalize()
        .ok()
}
