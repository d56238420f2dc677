//! The chat as HTML that is safe to put in the page. It is made here, which keeps the WASM small.

mod calls;
mod diff;
mod form;
mod links;
mod markdown;
pub mod reports;
mod source;
mod syntax;

pub use calls::{changed_lines, take_details};
pub use form::{asked, form};
pub use links::prompt;
pub use markdown::{fenced, to_html as markdown};
pub use source::source;
