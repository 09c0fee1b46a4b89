//! The instruction block within a file that is the user's. Bytes outside the markers never change.

use std::ops::Range;

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::merge::{self, Style};
use crate::render;
use crate::state::lock::Fragment;

const START: &str = "<!-- skillfoundry:start -->";
const END: &str = "<!-- skillfoundry:end -->";

/// A file once our part of it is as wanted.
pub(crate) struct Placed {
    /// `None` if the file is not to exist.
    pub text: Option<String>,
    pub fragment: Option<Fragment>,
    pub note: Option<&'static str>,
}

struct Block {
    whole: Range<usize>,
    inner: Range<usize>,
}

/// The file's text without our block.
pub(crate) fn outside_block(file: &str) -> String {
    match find(file) {
        Ok(Some(block)) => format!("{}{}", &file[..block.whole.start], &file[block.whole.end..]),
        _ => file.to_owned(),
    }
}

pub(crate) fn place_block(
    file: Option<&str>,
    recorded: Option<&Fragment>,
    wanted: Option<&str>,
) -> Result<Placed> {
    let own = file.unwrap_or("");
    let unchanged =
        |fragment: Option<Fragment>, note| Placed { text: file.map(str::to_owned), fragment, note };
    if recorded.is_some_and(|recorded| recorded.renderer > render::VERSION) && wanted.is_some() {
        return Ok(unchanged(recorded.cloned(), None));
    }
    let fragment = |text: &str, gap: &str, created| Fragment {
        renderer: render::VERSION,
        text: text.to_owned(),
        gap: gap.to_owned(),
        created,
    };
    let in_file = |piece: &str| piece.replace('\n', text::newline_of(own));
    let wanted =
        wanted.map(|text| format!("{}\n", text.trim_end().replace(START, "").replace(END, "")));
    let (block, wanted) = match (find(own)?, wanted) {
        (None, None) => return Ok(unchanged(None, None)),
        (None, Some(wanted)) => {
            let gap = if text::without_bom(own).is_empty() {
                ""
            } else if own.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            let text = format!("{own}{}", in_file(&format!("{gap}{START}\n{wanted}{END}\n")));
            let created = file.is_none() || recorded.is_some_and(|recorded| recorded.created);
            return Ok(Placed {
                text: Some(text),
                fragment: Some(fragment(&wanted, gap, created)),
                note: None,
            });
        }
        (Some(block), wanted) => (block, wanted),
    };
    let yours = text::to_lf(&own[block.inner.clone()]);
    let (gap, created) = recorded.map_or(("", false), |recorded| (&recorded.gap, recorded.created));
    let base = recorded.map(|recorded| recorded.text.as_str());
    let Some(wanted) = wanted else {
        if base != Some(&*yours) {
            return Ok(unchanged(
                None,
                Some("its skillfoundry block has your edits, so it stays as your own"),
            ));
        }
        let (before, after) = (&own[..block.whole.start], &own[block.whole.end..]);
        // Without the gap, text added below the block would run into the user's last line.
        let gap = in_file(if after.is_empty() { gap } else { &gap[..gap.len().min(1)] });
        let rest = format!(
            "{}{after}",
            before
                .strip_suffix(&gap)
                .filter(|rest| after.is_empty() || rest.ends_with('\n'))
                .unwrap_or(before)
        );
        return Ok(Placed {
            text: (!created || !rest.is_empty()).then_some(rest),
            fragment: None,
            note: None,
        });
    };
    // With no record of what we wrote, all of the block counts as the user's.
    let Some(merged) =
        merge::clean(&merge::merge(base.unwrap_or(&wanted), &yours, &wanted, Style::Markdown))
    else {
        let hint =
            "move your text outside the markers, delete the block, and run `skillfoundry sync`";
        return Err(Error::new(
            "your edit inside the skillfoundry block clashes with its new text",
        )
        .hint(hint));
    };
    let inner =
        if merged == yours { own[block.inner.clone()].to_owned() } else { in_file(&merged) };
    let text = format!("{}{inner}{}", &own[..block.inner.start], &own[block.inner.end..]);
    Ok(Placed { text: Some(text), fragment: Some(fragment(&wanted, gap, created)), note: None })
}

fn find(file: &str) -> Result<Option<Block>> {
    if !file.contains(START) && !file.contains(END) {
        return Ok(None);
    }
    // A marker quoted in a code block is the user's text.
    let skipped = file.len() - text::without_bom(file).len();
    let events = pulldown_cmark::Parser::new(&file[skipped..]).into_offset_iter();
    let is_code = |event: &pulldown_cmark::Event| {
        matches!(event, pulldown_cmark::Event::Start(pulldown_cmark::Tag::CodeBlock(_)))
    };
    let is_closed =
        |code: &Range<usize>| file[skipped..][code.clone()].trim_end().ends_with(['`', '~']);
    let quoted: Vec<Range<usize>> = events
        .filter(|(event, span)| is_code(event) && is_closed(span))
        .map(|(_, span)| span)
        .collect();
    let lines = text::lines_with_offsets(&file[skipped..])
        .filter(|(at, _)| !quoted.iter().any(|code| code.contains(at)));
    let markers: Vec<_> = lines
        .filter(|(_, line)| [START, END].contains(&line.trim_end()))
        .map(|(at, line)| (skipped + at, line))
        .collect();
    match markers[..] {
        [] => Ok(None),
        [(start, open), (end, close)] if open.starts_with(START) && close.starts_with(END) => {
            Ok(Some(Block { whole: start..end + close.len(), inner: start + open.len()..end }))
        }
        [(at, _), ..] => Err(Error::new(format!(
            "line {}: the skillfoundry markers do not make one pair",
            text::position(file, at).0
        ))
        .hint(format!("leave one `{START}` line and one `{END}` line, or delete them all"))),
    }
}
