//! The instruction block, and which of the hosts' files carry it.

use std::collections::BTreeMap;

use serde_json::json;

use super::Renderer;
use crate::base::error::Result;
use crate::manifest::Instructions;
use crate::model::name::Name;

/// What is known of one instruction file.
#[derive(Debug, Clone, Copy)]
pub enum Existing<'a> {
    Absent,
    /// We made it, and it hides nothing that the user chose to hide.
    Ours,
    /// The user's own text, without our block.
    Theirs(&'a str),
}

impl Renderer {
    /// From each file to the block that it should hold. `skills` are the installed ones.
    pub fn instructions<'a>(
        &self,
        settings: &Instructions,
        skills: &[&Name],
        existing: impl Fn(&str) -> Existing<'a>,
    ) -> Result<BTreeMap<String, String>> {
        let files: Vec<_> = self
            .targets
            .0
            .iter()
            .filter_map(|target| target.platform.instructions.as_ref())
            .collect();
        let mut blocks = BTreeMap::new();
        if !settings.enabled {
            return Ok(blocks);
        }
        let when: Vec<_> = settings.when.iter().collect();
        let text = self.templates.render(
            "instructions.md",
            &json!({ "settings": settings, "when": when, "skills": skills }),
        )?;
        for wanted in &files {
            let import =
                |file: &str| wanted.import.as_ref().map(|line| line.replace("{file}", file));
            let has_block =
                |file: &str| file != wanted.file && files.iter().any(|other| other.file == file);
            let hidden = wanted
                .hides
                .as_deref()
                .filter(|file| has_block(file) || matches!(existing(file), Existing::Theirs(_)));
            let block = match (existing(&wanted.file), hidden) {
                (Existing::Theirs(own), _) => {
                    let imports = |file: &str| {
                        import(file)
                            .is_some_and(|import| own.lines().any(|line| line.trim() == import))
                    };
                    (!files.iter().any(|other| has_block(&other.file) && imports(&other.file)))
                        .then(|| text.clone())
                }
                // A new file would hide one that the host reads today, so it pulls that one in.
                (_, Some(file)) if has_block(file) => import(file).map(|line| format!("{line}\n")),
                (_, Some(file)) => import(file).map(|line| format!("{line}\n\n{text}")),
                (_, None) => Some(text.clone()),
            };
            blocks.extend(block.map(|block| (wanted.file.clone(), block)));
        }
        Ok(blocks)
    }
}
