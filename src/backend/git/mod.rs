//! Asks the git program about a repository. It changes nothing there, and runs nothing that the
//! repository configures.

mod program;
mod repository;
mod status;

pub use repository::{Index, ObjectId, Repository, Tracked, read_objects};
pub use status::Status;
