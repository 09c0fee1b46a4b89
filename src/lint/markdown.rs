//! Where the links and the code lie in Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

/// Each list is in the order of the text. Spans are offsets in the file.
#[derive(Debug, Default)]
pub(crate) struct Markdown {
    /// Destinations of links and images.
    pub links: Vec<(Range<usize>, String)>,
    /// With their backticks.
    pub inline_code: Vec<Range<usize>>,
    code_blocks: Vec<Range<usize>>,
}

impl Markdown {
    /// `body` lies at `start` in its file.
    pub(crate) fn parse(body: &str, start: usize) -> Self {
        let mut found = Self::default();
        let in_file = |span: Range<usize>| span.start + start..span.end + start;
        let mut events = Parser::new_ext(body, Options::ENABLE_FOOTNOTES).into_offset_iter();
        let destination = |span: Range<usize>, url: &str| {
            let at = body[span.clone()].rfind(url).map(|at| span.start + at);
            (in_file(at.map_or(span, |at| at..at + url.len())), url.to_owned())
        };
        let mut labels = std::collections::BTreeSet::new();
        for (event, span) in &mut events {
            match event {
                Event::Start(
                    Tag::Link { link_type, dest_url, id, .. }
                    | Tag::Image { link_type, dest_url, id, .. },
                ) => match link_type {
                    LinkType::Inline => found.links.push(destination(span, &dest_url)),
                    LinkType::Autolink | LinkType::Email => {}
                    _ => {
                        labels.insert(id.into_string());
                    }
                },
                Event::Start(Tag::CodeBlock(_)) => found.code_blocks.push(in_file(span)),
                Event::Code(_) => found.inline_code.push(in_file(span)),
                _ => {}
            }
        }
        let definitions =
            labels.iter().filter_map(|label| events.reference_definitions().get(label));
        found.links.extend(definitions.map(|it| destination(it.span.clone(), &it.dest)));
        found.links.sort_by_key(|(span, _)| span.start);
        found.links.dedup();
        found
    }

    pub(crate) fn is_in_block(&self, offset: usize) -> bool {
        contains(&self.code_blocks, offset)
    }

    pub(crate) fn is_code(&self, offset: usize) -> bool {
        self.is_in_block(offset) || contains(&self.inline_code, offset)
    }
}

fn contains(spans: &[Range<usize>], offset: usize) -> bool {
    let next = spans.partition_point(|span| span.end <= offset);
    spans.get(next).is_some_and(|span| span.start <= offset)
}
