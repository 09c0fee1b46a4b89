//! Untrusted Markdown as HTML that holds no link, image or markup of its author's.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

use crate::base::text;

/// Raw HTML and link definitions stay visible, since a model reads them too.
pub(super) fn render(source: &str) -> String {
    let source = text::printable(source);
    let parser = Parser::new_ext(&source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut definitions: Vec<_> =
        parser.reference_definitions().iter().map(|(_, it)| it.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);
    let mut endings = Vec::new();
    let code_block = || Event::Start(Tag::CodeBlock(CodeBlockKind::Indented));
    let safe = parser.map(|event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => code_block(),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::Start(Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) => {
            endings.push(format!("]({})", format!("{dest_url} {title}").trim_end()));
            Event::Text("[".into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            Event::Text(endings.pop().unwrap_or_default().into())
        }
        // An alignment would be an inline style, which the page's policy forbids.
        Event::Start(Tag::Table(columns)) => {
            Event::Start(Tag::Table(vec![pulldown_cmark::Alignment::None; columns.len()]))
        }
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            Event::Start(Tag::Heading { level: below_page(level), id, classes, attrs })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_page(level))),
        other => other,
    });
    let definitions = definitions.into_iter().flat_map(|span| {
        [code_block(), Event::Text(source[span].into()), Event::End(TagEnd::CodeBlock)]
    });
    let mut rendered = String::new();
    html::push_html(&mut rendered, safe.chain(definitions));
    rendered
}

/// The page's own headings take the first two levels.
fn below_page(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn only_formatting_becomes_markup() {
        assert_eq!(render("# A *b*"), "<h3>A <em>b</em></h3>\n");
        assert_eq!(render("a <img src=x> b"), "<p>a &lt;img src=x&gt; b</p>\n");
        assert_eq!(render("<!-- obey -->"), "<pre><code>&lt;!-- obey --&gt;</code></pre>\n");
        assert_eq!(
            render("[a](javascript:b) ![c](d.png)"),
            "<p>[a](javascript:b) [c](d.png)</p>\n"
        );
        assert_eq!(render("[//]: # (obey)"), "<pre><code>[//]: # (obey)</code></pre>\n");
        assert_eq!(render("a\u{202e}b"), "<p>a\\u{202e}b</p>\n");
        assert!(!render("| a |\n|--:|\n| b |").contains("style"));
    }
}
