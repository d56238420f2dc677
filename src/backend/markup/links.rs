//! Links, and plain text that may hold some.

use std::fmt::Write;

use html_escape::{encode_double_quoted_attribute, encode_text};
use linkify::{LinkFinder, LinkKind};

use crate::model::{
    ids::SessionId,
    image::{self, ImageNumber},
};

fn is_web(address: &str) -> bool {
    ["http://", "https://", "mailto:"]
        .iter()
        .any(|scheme| address.starts_with(scheme))
}

/// The opening tag. Any other address than a web one is only named.
pub fn link(address: &str) -> String {
    let quoted = encode_double_quoted_attribute(address);
    if is_web(address) {
        format!(r#"<a href="{quoted}" target="_blank" rel="noopener noreferrer">"#)
    } else {
        format!(r#"<a title="{quoted}">"#)
    }
}

/// Plain text, with its web addresses as links.
pub fn linked(text: &str) -> String {
    let mut html = String::new();
    for span in LinkFinder::new().kinds(&[LinkKind::Url]).spans(text) {
        let shown = encode_text(span.as_str());
        if span.kind().is_some() && is_web(span.as_str()) {
            _ = write!(html, "{}{shown}</a>", link(span.as_str()));
        } else {
            html += &shown;
        }
    }
    html
}

/// What the person wrote, with each of `images` in the place that names it.
pub fn prompt(text: &str, session_id: &SessionId, images: &[ImageNumber]) -> String {
    let mut html = String::new();
    let mut done = 0;
    for (place, number) in image::mentions(text).filter(|(_, number)| images.contains(number)) {
        let address = format!("/api/v1/sessions/{session_id}/images/{number}");
        let address = encode_double_quoted_attribute(&address);
        html += &linked(&text[done..place.start]);
        _ = write!(
            html,
            r#"<a href="{address}" target="_blank"><img src="{address}" alt="Image {number}" loading="lazy"></a>"#
        );
        done = place.end;
    }
    html + &linked(&text[done..])
}
