//! Examples in Python's docstrings and Rust's doc comments that a change has altered or removed.
//!
//! They share a file with the code, so the old ones are run by adding them to that file again. The
//! project's own test command then runs them, if it runs doctests at all.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::sync::LazyLock;

use regex::Regex;

use super::placeholders::pattern;
use super::reviews::{FileReview, Reviews};
use crate::base::text;
use crate::workflow::change::role;

/// A docstring or a doc comment with examples.
pub(super) struct Doctest<'a> {
    pub path: &'a str,
    /// Of what it documents.
    pub name: &'a str,
    /// Each on one line.
    pub examples: Vec<String>,
    /// As it was written, with its quotes or slashes.
    source: &'a str,
}

/// The old doctests, each with those of its examples that no changed file has any more.
pub(super) fn lost<'a>(reviews: &'a Reviews) -> Vec<Doctest<'a>> {
    let new = reviews.files.iter().flat_map(|file| parse(file.path(), &file.text.new));
    let kept: HashSet<String> = new.flat_map(|doctest| doctest.examples).collect();
    let mut lost: Vec<Doctest> =
        reviews.files.iter().flat_map(|file| parse(file.path(), &file.text.old)).collect();
    for doctest in &mut lost {
        doctest.examples.retain(|example| !kept.contains(example));
    }
    lost.retain(|doctest| !doctest.examples.is_empty());
    lost
}

/// Whether a file is prose, which a runner may take as one doctest, and has lost an example.
pub(super) fn is_changed_prose(file: &FileReview) -> bool {
    let kept = python_examples(&file.text.new);
    matches!(role::extension(file.path()), "md" | "rst" | "txt")
        && python_examples(&file.text.old).iter().any(|example| !kept.contains(example))
}

/// The `source` of the file at `path` with its lost doctests added. `None` if it has lost none.
pub(super) fn restored(path: &str, source: &str, lost: &[Doctest]) -> Option<String> {
    let mut added = String::new();
    for (index, doctest) in lost.iter().enumerate().filter(|(_, it)| it.path == path) {
        let Doctest { name, source, .. } = doctest;
        let _ = if role::extension(path) == "py" {
            writeln!(
                added,
                "globals().setdefault('__test__', {{}})['{name}.old{index}'] = {source}"
            )
        } else {
            let comment = source.replace("//!", "///");
            writeln!(added, "{comment}#[cfg(doctest)]\nmod {name}_old{index} {{}}")
        };
    }
    // A module may run its own doctests from its main block.
    let end = source.rfind("\nif __name__").unwrap_or(source.len());
    (!added.is_empty()).then(|| format!("{}\n{added}{}", &source[..end], &source[end..]))
}

fn parse<'a>(path: &'a str, text: &'a str) -> Vec<Doctest<'a>> {
    static DOCSTRING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)r?(?:""".*?"""|'''.*?''')"#));
    static DOC_COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:^[ \t]*//[/!].*\n)+"));
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^[ \t]*(?:[a-z()]+ )*?(?:def|class|fn|struct|enum|trait|mod) (\w+)")
    });
    let names = |text: &'a str| DEFINITION.captures_iter(text).filter_map(|found| found.get(1));
    let mut doctests = Vec::new();
    match role::extension(path) {
        "py" if text.contains(">>> ") => {
            for block in DOCSTRING.find_iter(text).filter(|it| it.as_str().contains(">>> ")) {
                let name = names(&text[..block.start()]).last().map_or("module", |it| it.as_str());
                let source = block.as_str();
                let examples = python_examples(&source[..source.len() - 3]);
                doctests.push(Doctest { path, name, examples, source });
            }
        }
        "rs" if text.contains("```") => {
            for block in DOC_COMMENT.find_iter(text).filter(|it| it.as_str().contains("```")) {
                let name = names(&text[block.end()..]).next().map_or("module", |it| it.as_str());
                let source = block.as_str();
                doctests.push(Doctest { path, name, examples: rust_examples(source), source });
            }
        }
        _ => {}
    }
    doctests
}

/// Each statement with the output that it expects.
fn python_examples(text: &str) -> Vec<String> {
    let example = |rest: &str| {
        let lines = rest.lines().take_while(|line| !line.trim().is_empty());
        text::one_line(&lines.collect::<Vec<_>>().join(" "))
    };
    text.split(">>> ").skip(1).map(example).collect()
}

/// The fenced blocks that rustdoc runs.
fn rust_examples(comment: &str) -> Vec<String> {
    let text: Vec<&str> = comment.lines().map(|line| &line.trim_start()[3..]).collect();
    let text = text.join("\n");
    let is_run = |word: &str| matches!(word.trim(), "" | "rust" | "should_panic");
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks
        .filter(|(info, _)| info.split(',').all(is_run))
        .map(|(_, code)| text::one_line(code))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_docstring_comes_back_before_the_main_block() {
        let old = "def f():\n    '''\n    >>> f()\n    1\n\n    Text.\n    '''\n";
        let lost = parse("a.py", old);
        assert_eq!((lost[0].name, &lost[0].examples[..]), ("f", &["f() 1".to_owned()][..]));
        let restored =
            restored("a.py", "x = 1\nif __name__ == '__main__': run()\n", &lost).unwrap();
        assert!(
            restored.starts_with("x = 1\nglobals().setdefault('__test__', {})['f.old0'] = '''")
        );
        assert!(restored.ends_with("'''\n\nif __name__ == '__main__': run()\n"));
    }

    #[test]
    fn only_the_blocks_that_rustdoc_runs_are_examples() {
        let old = "/// ```text\n/// a\n/// ```\n/// ```\n/// f();\n/// ```\npub(crate) fn f() {}\n";
        let lost = parse("a.rs", old);
        assert_eq!((lost[0].name, &lost[0].examples[..]), ("f", &["f();".to_owned()][..]));
        assert!(
            restored("a.rs", "", &lost).unwrap().ends_with("```\n#[cfg(doctest)]\nmod f_old0 {}\n")
        );
        assert_eq!(restored("b.rs", "", &lost), None);
    }
}
