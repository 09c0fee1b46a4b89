//! A merge's result: clean text and clashes, which alternate and are never empty.

use super::three::{Side, Three};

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
    /// Our text, and then theirs.
    pub fn both(&self) -> String {
        let gap = if self.ours.is_empty() || self.ours.ends_with('\n') { "" } else { "\n" };
        format!("{}{gap}{}", self.ours, self.theirs)
    }

    /// Both sides between git's markers.
    pub fn with_markers(&self, ours_label: &str, theirs_label: &str) -> String {
        let end = |text: &str| if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        let Clash { ours, theirs, .. } = self;
        let [ours_end, theirs_end] = [end(ours), end(theirs)];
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

#[derive(Debug, Default)]
pub struct Chunks(Vec<Chunk>);

impl Chunks {
    pub fn clean(text: &str) -> Self {
        let mut chunks = Chunks::default();
        chunks.push_clean(text);
        chunks
    }

    pub fn clash(texts: Three<&str>) -> Self {
        let mut chunks = Chunks::default();
        chunks.push_clash(texts, 1);
        chunks
    }

    pub fn push_clean(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Chunk::Clean(last)) => last.push_str(text),
            _ => self.0.push(Chunk::Clean(text.to_owned())),
        }
    }

    /// Adds lines that start at `line` of our text. They clash unless the sides agree.
    pub fn push_clash(&mut self, Three { base, ours, theirs }: Three<&str>, line: usize) {
        match self.0.last_mut() {
            _ if ours == theirs => self.push_clean(ours),
            Some(Chunk::Clash(last)) => {
                last.base.push_str(base);
                last.ours.push_str(ours);
                last.theirs.push_str(theirs);
            }
            _ => {
                let [base, ours, theirs] = [base, ours, theirs].map(str::to_owned);
                self.0.push(Chunk::Clash(Clash { base, ours, theirs, line }));
            }
        }
    }

    /// The same, but first and last lines on which the sides agree are added as clean text.
    pub(super) fn push_trimmed(&mut self, texts: Three<&str>, first_line: usize) {
        let lines = texts.map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let agree = |(a, b): &(&&str, &&str)| a == b;
        let head = lines.ours.iter().zip(&lines.theirs).take_while(agree).count();
        let ends = lines.ours[head..].iter().rev().zip(lines.theirs[head..].iter().rev());
        let tail = ends.take_while(agree).count();
        let before = &lines.ours[..head];
        let after = &lines.ours[lines.ours.len() - tail..];
        let between = lines.as_deref().map(|lines| {
            let lines = &lines[lines.iter().zip(before).take_while(agree).count()..];
            let tail = lines.iter().rev().zip(after.iter().rev()).take_while(agree).count();
            lines[..lines.len() - tail].concat()
        });
        self.push_clean(&before.concat());
        self.push_clash(between.as_deref(), first_line + head);
        self.push_clean(&after.concat());
    }

    /// Keeps the line of each clash within our text, since merged lines before it may count too.
    pub(super) fn limit_lines(&mut self, last_line: usize) {
        for chunk in &mut self.0 {
            if let Chunk::Clash(clash) = chunk {
                clash.line = clash.line.min(last_line);
            }
        }
    }

    /// Adds the merge of a part that starts at `first_line` of our text.
    pub fn append(&mut self, part: Chunks, first_line: usize) {
        for chunk in part.0 {
            match chunk {
                Chunk::Clean(text) => self.push_clean(&text),
                Chunk::Clash(Clash { base, ours, theirs, line }) => {
                    self.push_clash(Three { base, ours, theirs }.as_deref(), first_line + line - 1);
                }
            }
        }
    }

    pub fn is_clean(&self) -> bool {
        self.0.iter().all(|chunk| matches!(chunk, Chunk::Clean(_)))
    }

    /// The text with every clash decided for `side`.
    pub fn text(&self, side: Side) -> String {
        let texts = self.0.iter().map(|chunk| match (chunk, side) {
            (Chunk::Clean(text), _) => text.as_str(),
            (Chunk::Clash(clash), Side::Ours) => &clash.ours,
            (Chunk::Clash(clash), Side::Theirs) => &clash.theirs,
        });
        texts.collect()
    }

    pub fn prepend(&mut self, first: char) {
        // Where one side of an opening clash is empty, it starts with the line after.
        if let [Chunk::Clash(clash), Chunk::Clean(after), ..] = &mut self.0[..]
            && (clash.ours.is_empty() || clash.theirs.is_empty())
        {
            let line: String =
                after.drain(..after.find('\n').map_or(after.len(), |at| at + 1)).collect();
            clash.versions().into_iter().for_each(|text| text.push_str(&line));
        }
        self.change(0, |text| {
            if !text.is_empty() {
                text.insert(0, first);
            }
        });
    }

    pub fn drop_final_newline(&mut self) {
        // Where one side of a final clash is empty, it ends with the line before.
        if let [.., Chunk::Clean(before), Chunk::Clash(clash)] = &mut self.0[..]
            && (clash.ours.is_empty() || clash.theirs.is_empty())
        {
            let line = before.split_off(last_line_start(before));
            clash.versions().into_iter().for_each(|text| text.insert_str(0, &line));
            clash.line = clash.line.saturating_sub(1).max(1);
        }
        self.change_last(|text| text.truncate(text.strip_suffix('\n').unwrap_or(text).len()));
    }

    /// Takes off the blank line that was added to all three texts, as `line` of ours.
    pub fn drop_final_blank_line(&mut self, line: usize) {
        self.limit_lines(line);
        let ends_blank = |text: &str| text == "\n" || text.ends_with("\n\n");
        if matches!(&self.0[..], [.., Chunk::Clean(before), Chunk::Clash(_)] if ends_blank(before))
        {
            self.drop_final_newline();
            self.change_last(|text| {
                if !text.is_empty() && !text.ends_with('\n') {
                    text.push('\n');
                }
            });
        } else {
            self.change_last(|text| text.truncate(text.len() - usize::from(ends_blank(text))));
        }
    }

    fn change_last(&mut self, change: impl Fn(&mut String)) {
        self.change(self.0.len().saturating_sub(1), change);
    }

    /// Changes every version of one chunk, and drops the chunks that are now empty.
    fn change(&mut self, at: usize, change: impl Fn(&mut String)) {
        match self.0.get_mut(at) {
            Some(Chunk::Clean(text)) => change(text),
            Some(Chunk::Clash(clash)) => clash.versions().into_iter().for_each(change),
            None => {}
        }
        let chunks = std::mem::take(self);
        self.append(chunks, 1);
    }
}

impl Clash {
    fn versions(&mut self) -> [&mut String; 3] {
        [&mut self.base, &mut self.ours, &mut self.theirs]
    }
}

fn last_line_start(text: &str) -> usize {
    text.strip_suffix('\n').unwrap_or(text).rfind('\n').map_or(0, |end| end + 1)
}

impl From<Chunks> for Vec<Chunk> {
    fn from(chunks: Chunks) -> Self {
        chunks.0
    }
}
