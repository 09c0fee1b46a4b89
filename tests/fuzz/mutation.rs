//! Random damage to a text, of the sorts that slips, editors and merges do.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

/// Syntax of the formats that we read, and characters that are several bytes long, invisible, or
/// change their length with their case.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\n", "\n\n", "\r", "\r\n", "\t", " ", "    ", "\0", "\u{1b}", "\u{85}", "\u{a0}", "\u{2028}", "\u{3000}",
    "\u{feff}", "\u{200b}", "\u{301}", "é", "İ", "\u{212a}", "ß", "：", "“", "—", "٣", "日本", "🙂",
    "\"", "'", "`", "\\", "/", "//", "/*", "..", "../", ".", ",", ";", ":", ": ", "=", "#", " #", "# ", "@", "!", "?",
    "*", "**", "&", "%", "%2", "~", "|", "| ", ">", "> ", "<", "-", "- ", "1. ", "(", ")", "[", "]", "{", "}",
    "[]", "{}", "$", "${", "{{", "---\n", "\n---\n", "...\n", "```", "\n```\n", "\"\"\"", "<!--", "-->", "](",
    "0", "-1", "99999999999999999999", "null", "true", "\n<<<<<<< a\n", "\n=======\n", "\n>>>>>>> b\n",
];

#[derive(Debug, Clone)]
enum Mutation {
    Insert {
        at: Index,
        fragment: &'static str,
    },
    /// Every occurrence of the character at `at`, as a change of line endings or of quotes does.
    ReplaceAll {
        at: Index,
        fragment: &'static str,
    },
    Delete {
        at: Index,
        length: usize,
    },
    Repeat {
        at: Index,
        length: usize,
        times: usize,
    },
    CopyLine {
        from: Index,
        to: Index,
    },
    DeleteLine(Index),
    Truncate(Index),
}

/// Runs a test on damaged copies of valid texts. A failure is shrunk, and the text is shown.
pub(crate) fn check(valid: &[&str], test: impl Fn(&str)) {
    check_versions(valid, |_, [text]| test(text));
}

/// The same, with one valid text and several damaged versions of it.
pub(super) fn check_versions<const N: usize>(valid: &[&str], test: impl Fn(&str, &[String; N])) {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let damage = proptest::array::uniform::<_, N>(vec(mutation(), 1..5));
    let inputs = (0..valid.len(), damage).prop_map(|(index, damage)| {
        let text = valid[index];
        (text, damage.map(|mutations| mutations.iter().fold(text.to_owned(), apply)))
    });
    let result = TestRunner::new(config).run(&inputs, |(text, versions)| {
        test(text, &versions);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

fn mutation() -> impl Strategy<Value = Mutation> {
    let index = any::<Index>;
    prop_oneof![
        8 => (index(), select(FRAGMENTS)).prop_map(|(at, fragment)| Mutation::Insert { at, fragment }),
        1 => (index(), select(FRAGMENTS)).prop_map(|(at, fragment)| Mutation::ReplaceAll { at, fragment }),
        4 => (index(), 1..12_usize).prop_map(|(at, length)| Mutation::Delete { at, length }),
        1 => (index(), 1..8_usize, 2..40_usize)
            .prop_map(|(at, length, times)| Mutation::Repeat { at, length, times }),
        2 => (index(), index()).prop_map(|(from, to)| Mutation::CopyLine { from, to }),
        2 => index().prop_map(Mutation::DeleteLine),
        1 => index().prop_map(Mutation::Truncate),
    ]
}

fn apply(mut text: String, mutation: &Mutation) -> String {
    if text.is_empty() {
        return text;
    }
    let offset = |at: &Index| text.floor_char_boundary(at.index(text.len() + 1));
    let span = |at, length| offset(at)..text.ceil_char_boundary(offset(at) + length);
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    match mutation {
        Mutation::Insert { at, fragment } => text.insert_str(offset(at), fragment),
        Mutation::ReplaceAll { at, fragment } => {
            text = text.replace(text[offset(at)..].chars().next().unwrap_or('\n'), fragment);
        }
        Mutation::Delete { at, length } => text.replace_range(span(at, *length), ""),
        Mutation::Repeat { at, length, times } => {
            let repeated = text[span(at, *length)].repeat(*times);
            text.insert_str(offset(at), &repeated);
        }
        Mutation::CopyLine { from, to } => {
            lines.insert(to.index(lines.len()), lines[from.index(lines.len())]);
            text = lines.concat();
        }
        Mutation::DeleteLine(at) => {
            lines.remove(at.index(lines.len()));
            text = lines.concat();
        }
        Mutation::Truncate(at) => text.truncate(offset(at)),
    }
    text
}
