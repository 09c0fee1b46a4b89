//! Three-way merge of text. No I/O.

mod renames;

pub use renames::pair_up;

/// What is known of a text's structure, and so how finely it may be merged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Frontmatter key by key, neighbouring lines, and separate sentences of one line of prose.
    Markdown,
    /// Changes to neighbouring lines both apply, and a line is never split.
    Settings,
    /// As git does: changes to neighbouring lines clash.
    Lines,
}

impl Style {
    pub fn for_file(name: &str) -> Style {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_markdown =
            ["md", "markdown", "mdx"].iter().any(|known| extension.eq_ignore_ascii_case(known));
        if is_markdown { Style::Markdown } else { Style::Lines }
    }
}

/// Whole lines that the two sides changed in different ways.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clash {
    pub base: String,
    pub ours: String,
    pub theirs: String,
    /// Where it starts in our text, from 1.
    pub line: usize,
}

impl Clash {
    /// Both sides between git's markers.
    pub fn with_markers(&self, ours_label: &str, theirs_label: &str) -> String {
        let end = |text: &str| if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        let (ours, theirs) = (&self.ours, &self.theirs);
        let (ours_end, theirs_end) = (end(ours), end(theirs));
        format!(
            "<<<<<<< {ours_label}\n{ours}{ours_end}=======\n{theirs}{theirs_end}>>>>>>> {theirs_label}\n"
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Chunk {
    Clean(String),
    Clash(Clash),
}

/// Applies both sides' changes to `base`. All three have LF line endings.
pub fn merge(base: &str, ours: &str, theirs: &str, _style: Style) -> Vec<Chunk> {
    let merged = similar::TextMerge::from_lines(base, ours, theirs);
    let chunk = |region: &similar::MergeRegion| {
        let base = region.base_range().filter_map(|at| merged.base_line(at)).collect();
        let ours = region.ours_range().filter_map(|at| merged.ours_line(at)).collect();
        let theirs = region.theirs_range().filter_map(|at| merged.theirs_line(at)).collect();
        if region.is_conflict() {
            Chunk::Clash(Clash { base, ours, theirs, line: region.ours_range().start + 1 })
        } else {
            Chunk::Clean(if ours == base { theirs } else { ours })
        }
    };
    merged.regions().iter().map(chunk).collect()
}

/// The merged text, if nothing clashes.
pub fn clean(chunks: &[Chunk]) -> Option<String> {
    chunks
        .iter()
        .map(|chunk| match chunk {
            Chunk::Clean(text) => Some(text.as_str()),
            Chunk::Clash(_) => None,
        })
        .collect()
}
