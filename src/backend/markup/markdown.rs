//! Turns the agent's Markdown into HTML that is safe to put in the page.

use pulldown_cmark::{
    CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset,
};

use super::{
    links::{link, linked},
    syntax,
};
use crate::model::live::BLOCK_END;

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "shell", "console", "shell-session"];

/// The writer escapes all text, so only raw HTML and addresses need a rule. Raw HTML is shown as
/// text. With `offers_run`, a block of shell has a Run button.
pub fn to_html(markdown: &str, offers_run: bool) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let parser = TextMergeWithOffset::new(Parser::new_ext(markdown, options).into_offset_iter());
    let mut place = Place::default();
    let mut depth = 0_usize;
    let events = parser.flat_map(|(event, source)| {
        depth = depth + usize::from(matches!(event, Event::Start(_)))
            - usize::from(matches!(event, Event::End(_)));
        let event = place.made_safe(event, &markdown[source], offers_run);
        std::iter::once(event).chain((depth == 0).then(|| html(BLOCK_END)))
    });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events);
    page
}

/// What the text that comes next is inside of.
#[derive(Default)]
struct Place {
    links: usize,
    /// The language to colour a code block as.
    code: Option<String>,
}

impl Place {
    fn made_safe<'a>(&mut self, event: Event<'a>, source: &str, offers_run: bool) -> Event<'a> {
        match event {
            Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
            Event::Start(Tag::HtmlBlock) => html(r#"<p class="verbatim">"#),
            Event::End(TagEnd::HtmlBlock) => html("</p>"),
            // An image becomes a link: loading it would tell its host what the agent put in the
            // address.
            Event::Start(
                Tag::Link {
                    link_type,
                    dest_url,
                    ..
                }
                | Tag::Image {
                    link_type,
                    dest_url,
                    ..
                },
            ) => {
                self.links += 1;
                let scheme = if link_type == LinkType::Email {
                    "mailto:"
                } else {
                    ""
                };
                html(link(&[scheme, &dest_url].concat()))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                self.links -= 1;
                html("</a>")
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let language = language_of(&kind);
                // A block that is still streaming in would be coloured anew for each piece.
                let is_whole = ["```", "~~~"]
                    .iter()
                    .any(|fence| source.trim_end().ends_with(fence));
                self.code = Some(if is_whole {
                    language.into()
                } else {
                    String::new()
                });
                html(code_block(offers_run && SHELLS.contains(&language)))
            }
            Event::End(TagEnd::CodeBlock) => {
                self.code = None;
                html("</code></pre></div>")
            }
            Event::Text(text) => match &self.code {
                Some(language) => html(&*syntax::coloured(&text, language)),
                None if self.links == 0 => html(linked(&text)),
                None => Event::Text(text),
            },
            Event::Code(text) if self.links == 0 => html(format!("<code>{}</code>", linked(&text))),
            Event::TaskListMarker(true) => {
                html(r#"<input type="checkbox" aria-label="Done" disabled checked> "#)
            }
            Event::TaskListMarker(false) => {
                html(r#"<input type="checkbox" aria-label="Not done" disabled> "#)
            }
            // It scrolls. Alignment is dropped: it would be a style attribute, which the CSP
            // forbids.
            Event::Start(Tag::Table(_)) => html(r#"<table tabindex="0">"#),
            other => other,
        }
    }
}

fn html(markup: impl Into<String>) -> Event<'static> {
    Event::Html(markup.into().into())
}

fn language_of<'a>(kind: &'a CodeBlockKind) -> &'a str {
    match kind {
        CodeBlockKind::Fenced(info) => info.split([' ', ',']).next().unwrap_or_default(),
        CodeBlockKind::Indented => "",
    }
}

fn code_block(offers_run: bool) -> String {
    let button = |mark: &str, name: &str| {
        format!(r#"<button type="button" class="button quiet" data-{mark}>{name}</button>"#)
    };
    let run = if offers_run {
        button("shell", "Run")
    } else {
        String::new()
    };
    format!(
        r#"<div class="code"><div class="buttons">{run}{}</div><pre tabindex="0"><code>"#,
        button("copy", "Copy")
    )
}

/// A fence longer than any run of backticks inside, so that the text stays text.
pub fn fenced(language: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let fence = "`".repeat(
        text.split(|c| c != '`')
            .map(str::len)
            .max()
            .unwrap_or(0)
            .max(2)
            + 1,
    );
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

#[cfg(test)]
mod tests {
    fn to_html(markdown: &str) -> String {
        super::to_html(markdown, true)
    }

    #[test]
    fn raw_html_is_text() {
        assert!(
            to_html("a </textarea><b>x</b>")
                .starts_with("<p>a &lt;/textarea&gt;&lt;b&gt;x&lt;/b&gt;</p>")
        );
        assert!(to_html("<script>\nalert(1)\n</script>").contains("&lt;script&gt;"));
    }

    #[test]
    fn images_are_not_loaded_and_scripts_are_not_linked() {
        let html =
            to_html("![alt](https://example.com/a.png) [x](javascript:alert(1)) [y](/api/v1/runs)");
        assert!(!html.contains("<img"), "{html}");
        assert_eq!(html.matches("href=").count(), 1, "{html}");
    }

    #[test]
    fn an_address_is_a_link_once_and_not_in_a_code_block() {
        let html = to_html(
            "See http://localhost:4100/a_b?x=1&y=2. [http://a.example](http://b.example)\n```\nhttp://c.example\n```",
        );
        assert!(
            html.contains(r#"href="http://localhost:4100/a_b?x=1&amp;y=2""#),
            "{html}"
        );
        assert_eq!(html.matches("href=").count(), 2, "{html}");
    }

    #[test]
    fn code_has_colours_once_its_block_is_whole_and_stays_text() {
        let code = "```rust\nlet a = \"<b>\"; // x\n";
        assert!(!to_html(code).contains("ink-"));
        let html = to_html(&format!("{code}```"));
        assert!(
            html.contains(r#"<span class="ink-green">"&lt;b&gt;"</span>"#),
            "{html}"
        );
        assert!(
            html.contains("<span class=\"ink-gray\">// x</span>\n</code>"),
            "{html}"
        );
    }
}
