//! Whether two stories may change the same file.

use crate::workflow::change::role;

/// Compares two `files` lists. A pattern stands for the whole folder before its first wildcard,
/// except that two patterns with different endings never meet.
pub(crate) fn files_overlap(first: &[String], second: &[String]) -> bool {
    let is_included = |path: &&String| !path.starts_with('!');
    first.iter().filter(is_included).any(|first| {
        second.iter().filter(is_included).any(|second| Reach::new(first).meets(&Reach::new(second)))
    })
}

struct Reach {
    /// Empty for the whole project.
    place: String,
    /// How the name of every file that it matches ends.
    ending: String,
}

impl Reach {
    fn new(written: &str) -> Self {
        // In lower case, since some file systems ignore case.
        let path = written.replace('\\', "/").to_lowercase();
        let path = path.trim_start_matches("./").trim_matches('/');
        let Some(wildcard) = path.find(['*', '?']) else {
            let place = if path == "." { "" } else { path };
            return Self { place: place.to_owned(), ending: String::new() };
        };
        let place = path[..wildcard].rsplit_once('/').map_or("", |(folder, _)| folder);
        let ending = path.rsplit(['*', '?', ']', '/']).next().filter(|end| end.starts_with('.'));
        Self { place: place.to_owned(), ending: ending.unwrap_or_default().to_owned() }
    }

    fn meets(&self, other: &Self) -> bool {
        let holds = |outer: &str, inner: &str| outer.is_empty() || role::is_within(inner, outer);
        (holds(&self.place, &other.place) || holds(&other.place, &self.place))
            && (self.ending.ends_with(&other.ending) || other.ending.ends_with(&self.ending))
    }
}

#[cfg(test)]
mod tests {
    use super::files_overlap;

    #[test]
    fn folders_and_patterns_overlap_with_what_they_may_hold() {
        let cases = [
            ("src/a.rs", "./src/A.rs", true),
            ("src/", "src/a/b.rs", true),
            ("src/*.rs", "src/a.rs", true),
            (".", "README.md", true),
            ("*.md", "docs/", true),
            ("src/a", "src/ab", false),
            ("src/*.rs", "docs/a.rs", false),
            ("*.md", "src/*.rs", false),
            ("!src", "src", false),
        ];
        for (first, second, expected) in cases {
            let lists = [[first.to_owned()], [second.to_owned()]];
            assert_eq!(files_overlap(&lists[0], &lists[1]), expected, "{first} {second}");
            assert_eq!(files_overlap(&lists[1], &lists[0]), expected, "{second} {first}");
        }
    }
}
