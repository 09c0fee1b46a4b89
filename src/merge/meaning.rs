//! Tells a change of form, such as a formatter makes, from an edit.

use super::{markdown, values};
use crate::base::text::{to_lf, without_bom};
use crate::model::frontmatter::locate;

/// Whether two Markdown files parse to the same events and frontmatter values.
///
/// A model reads the text and not the events. So comments, link definitions and any other words that
/// a parser drops must be the same too.
pub(crate) fn same_meaning(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| to_lf(without_bom(text)));
    match (locate(&a), locate(&b)) {
        (Ok(in_a), Ok(in_b)) => {
            a[..in_a.open.start].trim() == b[..in_b.open.start].trim()
                && values::same_meaning(&a[in_a.header()], &b[in_b.header()])
                && markdown::same_meaning(&a[in_a.close.end..], &b[in_b.close.end..])
        }
        (Err(_), Err(_)) => markdown::same_meaning(&a, &b),
        _ => false,
    }
}
