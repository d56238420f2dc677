//! A project's files as they are, byte for byte: scanning them, comparing two scans, and putting
//! files back.
//!
//! Git says only which files are tracked or ignored, and which it already has the bytes of. So no
//! filter, line-end setting or flag in its index can hide a change.

mod changes;
mod content;
mod ignored;
pub mod judges;
mod lfs;
mod listing;
pub mod patch;
#[cfg(test)]
mod properties;
mod restore;
mod scan;
mod scanner;
mod uncommitted;

pub use changes::{ChangeSet, PathChange};
pub use content::{FileTime, Version};
pub use ignored::Ignored;
pub use restore::{Refusal, restore};
pub use scan::Scan;
pub use scanner::{Scanner, Unknown};
pub use uncommitted::Uncommitted;
