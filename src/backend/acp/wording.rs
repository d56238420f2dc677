//! Makes what an agent says fit to show: its errors as sentences, and its text cut to size.

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{AuthMethod, ContentBlock, EmbeddedResourceResource};
use serde_json::Value;

use crate::backend::output;

const EXCERPT_CHARS: usize = 300;
const EXCERPT_BYTES_READ: usize = 16_384;
const MAX_CHUNK_BYTES: usize = 1 << 20;
const LAST_LINES: usize = 12;
const GAP: &str = "\n[… the middle is left out …]\n";

/// Gemini CLI passes on its provider's HTTP status.
pub fn is_signed_out(error: &Error) -> bool {
    error.code == Error::auth_required().code || i32::from(error.code) == 401
}

/// What to tell a person whose agent is not signed in.
pub fn how_to_sign_in(command: Option<&str>, offered: &[AuthMethod]) -> String {
    if let Some(command) = command {
        return format!("Run `{command}` in a terminal, then retry.");
    }
    let ways: Vec<_> = offered
        .iter()
        .map(|way| excerpt(way.description().unwrap_or(way.name())))
        .collect();
    let offer = if ways.is_empty() {
        String::new()
    } else {
        format!(" It offers: {}", ways.join("; "))
    };
    format!("Sign in with its own program, then retry.{offer}")
}

/// A sentence that starts with `lead` and gives the agent's reason.
pub fn refusal(lead: &str, error: &Error, how_to_sign_in: &str) -> String {
    let reason = reason(error);
    if is_signed_out(error) {
        format!("The agent is not signed in ({reason}). {how_to_sign_in}")
    } else {
        format!("{lead}: {reason}.")
    }
}

/// Many agents say only "Internal error", and put the cause in the error's data.
fn reason(error: &Error) -> String {
    let data = error.data.as_ref().unwrap_or(&Value::Null);
    let detail = [data, &data["details"], &data["message"], &data["error"]]
        .into_iter()
        .find_map(Value::as_str);
    let reason = match detail {
        Some(detail) if !error.message.contains(detail) => format!("{}: {detail}", error.message),
        _ => error.message.clone(),
    };
    excerpt(
        reason
            .trim_start_matches("Internal error: ")
            .trim_end_matches(['.', '\n']),
    )
}

/// A passage that quotes the end of what was printed, to follow a sentence. Empty if nothing was.
pub fn last_lines(outputs: &[&[u8]]) -> String {
    let text = String::from_utf8_lossy(&outputs.join(&b'\n')).into_owned();
    let lines: Vec<_> = text
        .lines()
        .map(excerpt)
        .filter(|line| !line.is_empty())
        .collect();
    match &lines[lines.len().saturating_sub(LAST_LINES)..] {
        [] => String::new(),
        lines => format!(" It last printed:\n{}", lines.join("\n")),
    }
}

/// The start of `text`, on one line, without colours or control characters.
pub fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(EXCERPT_BYTES_READ)];
    let chunk = output::Chunk::new(output::Outlet::Stdout, 0, start);
    let plain = output::plain_text([chunk]);
    let mut chars = plain
        .trim()
        .chars()
        .map(|c| if c.is_control() { ' ' } else { c });
    let mut excerpt: String = chars.by_ref().take(EXCERPT_CHARS).collect();
    excerpt.extend(chars.next().map(|_| '…'));
    excerpt
}

pub fn text_of(content: ContentBlock) -> Option<String> {
    let text = match content {
        ContentBlock::Text(content) => content.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Resource(embedded) => match embedded.resource {
            EmbeddedResourceResource::TextResourceContents(resource) => resource.text,
            _ => return None,
        },
        ContentBlock::Image(_) => "(image)".to_owned(),
        _ => return None,
    };
    (!text.is_empty()).then(|| clip(text, MAX_CHUNK_BYTES))
}

/// Keeps the start and the end of a text that is over `limit` bytes.
pub fn clip(text: String, limit: usize) -> String {
    if text.len() <= limit {
        return text;
    }
    let half = (limit - GAP.len()) / 2;
    let start = text.floor_char_boundary(half);
    let end = text.ceil_char_boundary(text.len() - half);
    [&text[..start], GAP, &text[end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_growing_text_keeps_its_start_its_end_and_one_gap() {
        let text = (0..500).fold(String::new(), |text, n| clip(format!("{text}é {n}\n"), 200));
        assert!(text.len() <= 200 && text.starts_with("é 0\n") && text.ends_with("é 499\n"));
        assert_eq!(text.matches(GAP).count(), 1);
    }

    #[test]
    fn an_excerpt_is_one_plain_line() {
        assert_eq!(
            excerpt("\x1b[1;31merror\x1b[0m:\nno key\n"),
            "error: no key"
        );
    }

    #[test]
    fn the_cause_of_an_internal_error_is_found_in_its_data() {
        let error =
            Error::internal_error().data(serde_json::json!({ "details": "Out of credit." }));
        assert_eq!(
            refusal("It failed", &error, ""),
            "It failed: Out of credit."
        );
    }
}
