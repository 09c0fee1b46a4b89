//! Git's index, as `git ls-files -z --stage` lists it. A plan asks about a few of very many files,
//! so a row is only read when it is looked up.

use std::ops::Range;

pub(super) struct Index {
    listing: Vec<u8>,
    /// Sorted by path, and then by stage.
    rows: Vec<Range<usize>>,
}

/// A file's object in stage 0, or during a conflict in stages 1 to 3.
pub(super) type Stages<'a> = [Option<&'a str>; 4];

impl Index {
    pub(super) fn new(listing: Vec<u8>) -> Self {
        let mut rows = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(0, &listing) {
            rows.push(start..end);
            start = end + 1;
        }
        Self { listing, rows }
    }

    /// `None` if the file is not tracked.
    pub(super) fn stages(&self, path: &str) -> Option<Stages<'_>> {
        let first = self.rows.partition_point(|row| self.split(row).1 < path.as_bytes());
        let rows = self.rows[first..].iter().map(|row| self.split(row));
        let mut stages: Option<Stages> = None;
        for (fields, _) in rows.take_while(|(_, listed)| *listed == path.as_bytes()) {
            if let [_, object, stage] =
                str::from_utf8(fields).ok()?.split(' ').collect::<Vec<_>>()[..]
                && let Ok(stage @ 0..4) = stage.parse::<usize>()
            {
                stages.get_or_insert_default()[stage] = Some(object);
            }
        }
        stages
    }

    /// A row is the mode, the object and the stage, then a tab and the path.
    fn split(&self, row: &Range<usize>) -> (&[u8], &[u8]) {
        let row = &self.listing[row.clone()];
        memchr::memchr(b'\t', row).map_or((row, &[]), |tab| (&row[..tab], &row[tab + 1..]))
    }
}

#[cfg(test)]
mod tests {
    use super::Index;

    #[test]
    fn a_file_is_found_with_each_of_its_stages() {
        let rows = ["1 aa 0\ta\tb", "1 bb 1\ta.md", "1 cc 3\ta.md", "1 dd 0\ta/b", "1 ee 0\té"];
        let index = Index::new(rows.map(|row| format!("{row}\0")).concat().into_bytes());
        assert_eq!(index.stages("a\tb"), Some([Some("aa"), None, None, None]));
        assert_eq!(index.stages("a.md"), Some([None, Some("bb"), None, Some("cc")]));
        assert_eq!(index.stages("é"), Some([Some("ee"), None, None, None]));
        assert_eq!([index.stages("a"), index.stages("z"), index.stages("ö")], [None; 3]);
    }
}
