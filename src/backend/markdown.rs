//! Turns the agent's Markdown into HTML that is safe to put in the page.

use pulldown_cmark::{
    Alignment, CodeBlockKind, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd,
};

use crate::model::live::BLOCK_END;

/// The writer escapes all text, so only raw HTML and addresses need a rule. Raw HTML is shown as
/// text. With `offers_run`, a block of shell has a Run button.
pub fn to_html(markdown: &str, offers_run: bool) -> String {
    let parser = Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    );
    let html = |markup: &'static str| Event::Html(markup.into());
    let made_safe = |event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
        Event::Start(Tag::HtmlBlock) => html(r#"<p class="verbatim">"#),
        Event::End(TagEnd::HtmlBlock) => html("</p>"),
        Event::Start(Tag::Link {
            link_type: LinkType::Email,
            dest_url,
            ..
        }) => link(&format!("mailto:{dest_url}")),
        // An image becomes a link: loading it would tell its host what the agent put in the
        // address.
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => link(&dest_url),
        Event::End(TagEnd::Link | TagEnd::Image) => html("</a>"),
        Event::Start(Tag::CodeBlock(kind)) => code_block(offers_run && is_shell(&kind)),
        Event::End(TagEnd::CodeBlock) => html("</code></pre></div>"),
        // Alignment would be written as a style attribute, which the CSP forbids.
        Event::Start(Tag::Table(columns)) => {
            Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
        }
        other => other,
    };
    let mut depth = 0_usize;
    let events = parser.flat_map(|event| {
        depth = depth + usize::from(matches!(event, Event::Start(_)))
            - usize::from(matches!(event, Event::End(_)));
        std::iter::once(made_safe(event)).chain((depth == 0).then(|| html(BLOCK_END)))
    });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events);
    page
}

fn is_shell(kind: &CodeBlockKind) -> bool {
    const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "shell", "console", "shell-session"];
    matches!(kind, CodeBlockKind::Fenced(info) if info.split(' ').next().is_some_and(|language| SHELLS.contains(&language)))
}

fn code_block(offers_run: bool) -> Event<'static> {
    let button = |mark: &str, name: &str| {
        format!(r#"<button type="button" class="button quiet" data-{mark}>{name}</button>"#)
    };
    let run = if offers_run {
        button("shell", "Run")
    } else {
        String::new()
    };
    Event::Html(
        format!(
            r#"<div class="code"><div class="buttons">{run}{}</div><pre tabindex="0"><code>"#,
            button("copy", "Copy")
        )
        .into(),
    )
}

fn link(address: &str) -> Event<'static> {
    let is_web = ["http://", "https://", "mailto:"]
        .iter()
        .any(|scheme| address.starts_with(scheme));
    let address = html_escape::encode_double_quoted_attribute(address);
    Event::Html(CowStr::from(if is_web {
        format!(r#"<a href="{address}" target="_blank" rel="noopener noreferrer">"#)
    } else {
        format!(r#"<a title="{address}">"#)
    }))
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
}
