//! Who pressed an action, or asks a question.

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Actor {
    #[default]
    Person,
    /// The agent of the session.
    AttachedAgent,
    /// An MCP client that the app did not start.
    OutsideAgent,
    /// A fix loop, or the Verify after a turn.
    App,
}
