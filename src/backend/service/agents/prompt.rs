//! What a prompt is sent as: the briefing, the images, and last the person's own words.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{conversation::Conversation, known::Quirks};
use crate::{
    backend::{acp::Block, service::transcript::Image},
    model::{agent::Offer, error::Result},
};

static SKILL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$([A-Za-z0-9_][A-Za-z0-9_-]*)").expect("the pattern is valid"));

/// The images that the words name, if the agent takes them.
pub(super) fn images(
    conversation: &Conversation,
    offer: &Offer,
    words: &str,
) -> Result<Vec<Block>> {
    let session = conversation.session;
    let transcript = &session.agents.uses.transcript;
    let numbers = transcript.images_in(session.id, words)?;
    if offer.text_only && !numbers.is_empty() {
        session.notice(
            "This agent takes no images, so it gets only the text.",
            None,
        )?;
        return Ok(Vec::new());
    }
    let block = |number| {
        let Image { media_type, bytes } = transcript.image(session.id, number)?;
        Ok(Block::Image { media_type, bytes })
    };
    numbers.into_iter().map(block).collect()
}

/// Keeps a `$name` in a command's output from asking for a skill, with a word joiner that shows as
/// nothing. Before the agent has listed its skills, any name may be one.
pub(super) fn without_requests(briefing: &str, offer: &Offer, quirks: Quirks) -> String {
    let is_unknown = quirks.takes_skills && offer.commands.is_empty();
    let is_skill = |word: &str| {
        is_unknown
            || offer
                .commands
                .iter()
                .any(|command| command.name.split(':').next() == Some(word))
    };
    let defused = |found: &Captures| {
        let joiner = if is_skill(&found[0]) { "\u{2060}" } else { "" };
        ["$", joiner, &found[1]].concat()
    };
    SKILL.replace_all(briefing, defused).into_owned()
}
