//! A project's own platform files and templates, which replace the embedded ones.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::text;
use crate::sys::files;

/// Texts without a BOM and with LF endings, so that every checkout renders alike.
#[derive(Debug, Clone, Default)]
pub(crate) struct Overrides {
    /// By platform id.
    pub platforms: BTreeMap<String, String>,
    /// By file name.
    pub templates: BTreeMap<String, String>,
}

impl Overrides {
    /// `root` is a project's real path.
    pub(crate) fn read(root: &Path) -> Result<Self> {
        let by_id =
            |(file, text): (String, String)| Some((file.strip_suffix(".toml")?.to_owned(), text));
        let platforms = read_folder(root, "platforms")?.into_iter().filter_map(by_id).collect();
        Ok(Self { platforms, templates: read_folder(root, "templates")? })
    }

    /// `None` if there are none.
    pub(crate) fn digest(&self) -> Option<Digest> {
        let mut all = self.platforms.iter().chain(&self.templates).peekable();
        all.peek().is_some().then(|| Digest::of_all(all.flat_map(|(name, text)| [name, text])))
    }
}

fn read_folder(root: &Path, name: &str) -> Result<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    let folder = root.join(".skillfoundry").join(name);
    for entry in files::optional(fs_err::read_dir(folder))?.into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || crate::model::item::is_litter(&name) || entry.path().is_dir() {
            continue;
        }
        // A link out of the project would copy a private file into what we render.
        if let Some(content) = files::read_text(&files::resolve_inside(root, &entry.path())?)? {
            texts.insert(name, text::to_lf(text::without_bom(&content)).into_owned());
        }
    }
    Ok(texts)
}
