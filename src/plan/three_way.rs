//! The three-way merge of one file, and the questions that it may have to ask.

use crate::base::content::Blob;
use crate::base::error::Result;
use crate::base::text;
use crate::form::entry;
use crate::merge::{self, Chunk, Clash, Style};
use crate::model::item::ItemId;
use crate::render::frame::BODY_PLACEHOLDER;

/// Answers for a person or a script. It is asked once for each clash.
pub(crate) type Resolver<'a> = &'a (dyn Fn(&Question) -> Answer + Sync);

pub(crate) struct Question<'a> {
    pub item: &'a ItemId,
    pub file: &'a str,
    pub sides: Sides<'a>,
    /// `None` if the file must be taken whole from one side.
    pub clash: Option<&'a Clash>,
    pub why: &'a str,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Sides<'a> {
    /// The user's text, and upstream's.
    Upstream,
    /// The user's text, and that of the branch which git has merged in or switched to.
    OtherBranch,
    /// Two of the user's copies, by their paths.
    Copies(&'a str, &'a str),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Answer {
    Hold,
    Ours,
    Theirs,
    Markers,
    Text(String),
}

impl Sides<'_> {
    pub(crate) fn labels(&self) -> (&str, &str) {
        match self {
            Self::Upstream => ("yours", "upstream"),
            Self::OtherBranch => ("yours", "the other branch"),
            Self::Copies(ours, theirs) => (ours, theirs),
        }
    }
}

/// What a clash that was left unresolved is, in a few words.
pub(crate) struct Unresolved(pub String);

/// How a part's two changes are merged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text(Style),
    /// An entry of a settings file, which is merged key by key.
    Json,
}

pub(crate) struct ThreeWay<'a> {
    pub item: &'a ItemId,
    pub file: &'a str,
    pub format: Format,
    pub sides: Sides<'a>,
    pub resolver: Resolver<'a>,
    /// Whether a merged text would still load.
    pub check: &'a dyn Fn(&str) -> Result<()>,
    /// Fetches the bytes of a base that is known only by its digest. It may be slow.
    pub with_bytes: &'a dyn Fn(&Blob) -> Blob,
}

impl ThreeWay<'_> {
    pub(crate) fn merge(
        &self,
        base: Option<&Blob>,
        ours: Option<&Blob>,
        theirs: Option<&Blob>,
    ) -> Result<Option<Blob>, Unresolved> {
        if ours == base {
            return Ok(theirs.cloned());
        } else if theirs == base || theirs == ours {
            return Ok(ours.cloned());
        }
        let (Some(our_file), Some(their_file)) = (ours, theirs) else {
            return self.whole(ours, theirs, "was deleted on one side and changed on the other");
        };
        let is_base = |blob: &Blob| base.is_some_and(|base| base.digest() == blob.digest());
        let content = if is_base(our_file) {
            theirs.cloned()
        } else if is_base(their_file) || our_file.digest() == their_file.digest() {
            ours.cloned()
        } else {
            self.merge_content(base, our_file, their_file)?
        };
        let was_executable = base.is_some_and(|base| base.version.executable);
        let changed_mode =
            if our_file.version.executable == was_executable { their_file } else { our_file };
        let executable = changed_mode.version.executable;
        Ok(content.map(|blob| {
            blob.executable(executable).as_private_as(our_file).as_private_as(their_file)
        }))
    }

    fn merge_content(
        &self,
        base: Option<&Blob>,
        ours: &Blob,
        theirs: &Blob,
    ) -> Result<Option<Blob>, Unresolved> {
        let whole = |why: &str| self.whole(Some(ours), Some(theirs), why);
        let Some(base) = base.map(self.with_bytes) else { return whole("was added on both sides") };
        let Format::Text(style) = self.format else {
            let [base, our_value, their_value] =
                [&base, ours, theirs].map(|blob| entry::from_blob(blob).unwrap_or_default());
            return match entry::merge(&base, &our_value, &their_value) {
                Some(value) => Ok(Some(entry::to_blob(&value))),
                None => whole("changed on both sides"),
            };
        };
        // A script runs only with the line endings that upstream gave it.
        let endings = if theirs.is_script() { theirs } else { ours }.text().unwrap_or_default();
        let (Some(our_text), Some(their_text)) = (ours.text(), theirs.text()) else {
            return whole("changed on both sides, and is not text that can be merged");
        };
        let Some(base_text) = base.text() else {
            return whole(
                "changed on both sides, and the text that they started from is not at hand",
            );
        };
        // An editor's byte order mark is no change to the first line.
        let [base_text, plain_ours, their_text] =
            [base_text, our_text, their_text].map(|text| text::to_lf(text::without_bom(text)));
        let mut merged = our_text[..our_text.len() - text::without_bom(our_text).len()].to_owned();
        let mut has_markers = false;
        for chunk in merge::merge(&base_text, &plain_ours, &their_text, style) {
            match chunk {
                Chunk::Clean(text) => merged.push_str(&text),
                Chunk::Clash(clash) => {
                    let answer = self.ask(Some(&clash), "changed on both sides");
                    has_markers |= answer == Answer::Markers;
                    merged.push_str(&self.resolve(clash, answer)?);
                }
            }
        }
        match (self.check)(&merged) {
            Err(error) if !has_markers => {
                whole(&format!("would no longer load once merged ({error})"))
            }
            _ => Ok(Some(Blob::new(text::with_endings_of(&merged, endings).into_owned()))),
        }
    }

    fn resolve(&self, clash: Clash, answer: Answer) -> Result<String, Unresolved> {
        let (ours, theirs) = self.sides.labels();
        match answer {
            Answer::Ours => Ok(clash.ours),
            Answer::Theirs => Ok(clash.theirs),
            Answer::Markers => Ok(clash.with_markers(ours, theirs)),
            Answer::Text(text) => Ok(text),
            Answer::Hold => Err(Unresolved(format!(
                "`{}` changed on both sides at line {}",
                self.file, clash.line
            ))),
        }
    }

    fn whole(
        &self,
        ours: Option<&Blob>,
        theirs: Option<&Blob>,
        why: &str,
    ) -> Result<Option<Blob>, Unresolved> {
        match (self.ask(None, why), ours.and_then(Blob::text), theirs.and_then(Blob::text)) {
            (Answer::Ours, ..) => Ok(ours.cloned()),
            (Answer::Theirs, ..) => Ok(theirs.cloned()),
            // A frame has one placeholder for the body, so it cannot be shown twice.
            (Answer::Markers, Some(ours), Some(theirs))
                if self.format != Format::Json && !ours.contains(BODY_PLACEHOLDER) =>
            {
                let [base, ours, theirs] = ["", ours, theirs].map(str::to_owned);
                let clash = Clash { base, ours, theirs, line: 1 };
                self.resolve(clash, Answer::Markers).map(|text| Some(Blob::new(text)))
            }
            _ => Err(Unresolved(format!("`{}` {why}", self.file))),
        }
    }

    fn ask(&self, clash: Option<&Clash>, why: &str) -> Answer {
        let Self { item, file, sides, .. } = *self;
        (self.resolver)(&Question { item, file, sides, clash, why })
    }
}
