//! Keeps secrets out of what agents read.
//!
//! `variables` says which values are secrets. A `Mask` holds them as salted hashes, so it can be
//! stored with a run. It also finds what `shapes` and `assignments` describe, wherever that came
//! from. `spans` finds both in a log as it was printed, before a terminal's redraws or the other
//! stream can take them apart. What is then rendered is searched again, for what a redraw has joined.

mod assignments;
mod mask;
mod names;
mod shapes;
mod spans;
#[cfg(test)]
mod tests;
mod variables;

pub use mask::Mask;
pub use names::is_secret;
pub use spans::Spans;
pub use variables::Secret;
