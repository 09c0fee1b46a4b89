//! A patch for people to read.

use super::ui::{ACCENT, BAD, GOOD, styled};

pub(crate) fn coloured(patch: &str) -> String {
    let mut is_in_hunk = false;
    let mut style = |line: &str| {
        is_in_hunk = line.starts_with("@@") || (is_in_hunk && !line.starts_with("diff "));
        match line.chars().next() {
            _ if !is_in_hunk => anstyle::Style::new().bold(),
            Some('@') => ACCENT,
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => anstyle::Style::new(),
        }
    };
    patch.lines().map(|line| styled(style(line), line) + "\n").collect()
}
