//! The files of one memory. Lines are only ever appended, and their order means nothing, so two
//! branches merge by keeping both sides.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::line::{self, Line, Parsed};
use super::{Kind, Memory, Owner};
use crate::base::error::Result;
use crate::sys::env::Env;
use crate::sys::file_lock::FileLock;
use crate::sys::files;
use crate::workflow::project::{MEMORY, Project};
use crate::workflow::store;

pub(crate) const FIRST_WEIGHT: f64 = 0.5;
pub(crate) const CORRECTION_WEIGHT: f64 = 0.7;
const CORRECTED_WEIGHT: f64 = 0.3;
const GAIN_BY_USE: f64 = 0.1;
const GAIN_BY_TEST: f64 = 0.2;

#[derive(Debug, Clone)]
pub(crate) struct Bank {
    /// The folder that no link among the files may lead out of.
    root: PathBuf,
    pub(super) folder: PathBuf,
    owner: Owner,
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub memories: Vec<Memory>,
    /// Each stretch that could not be read, as `file:line`.
    pub damaged: Vec<String>,
}

impl Bank {
    /// The project's, which is the one that is added to, and the user's if they have a home folder.
    pub(crate) fn in_reach(project: &Project) -> Result<Vec<Self>> {
        Ok([Self::for_project(project)?].into_iter().chain(Self::for_user(&project.env)).collect())
    }

    pub(crate) fn for_project(project: &Project) -> Result<Self> {
        Self::in_project(&project.root)
    }

    pub(crate) fn in_project(root: &Path) -> Result<Self> {
        let folder = files::resolve_inside(root, &root.join(MEMORY))?;
        Ok(Self { root: root.to_owned(), folder, owner: Owner::Project })
    }

    /// The user's own memory, which every project recalls.
    pub(crate) fn for_user(env: &Env) -> Result<Self> {
        let folder = files::resolve(&env.data_folder()?.join("memory"))?;
        Ok(Self { root: folder.clone(), folder, owner: Owner::User })
    }

    pub(crate) fn read(&self) -> Result<Contents> {
        let Parsed { lines, damaged, .. } = self.read_lines()?;
        Ok(Contents { memories: fold(lines, self.owner), damaged })
    }

    /// The lines of all files, as they are stored.
    pub(super) fn read_lines(&self) -> Result<Parsed> {
        let read = |path: &PathBuf| {
            let shown = files::shown(path, &self.root);
            line::check_size(fs_err::metadata(path)?.len(), &shown)?;
            line::parse(&fs_err::read(path)?, &shown)
        };
        let mut all = Parsed::default();
        for file in self.paths()?.par_iter().map(read).collect::<Result<Vec<_>>>()? {
            all.lines.extend(file.lines);
            all.damaged.extend(file.damaged);
        }
        Ok(all)
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for entry in files::optional(fs_err::read_dir(&self.folder))?.into_iter().flatten() {
            let path = entry?.path();
            if line::is_memory_file(&path) && path.is_file() {
                paths.push(files::resolve_inside(&self.root, &path)?);
            }
        }
        paths.sort();
        Ok(paths)
    }

    /// Gives entries the ids that `new_id` chooses, and keeps all else. Call with the lock held.
    pub(super) fn change_ids(&self, new_id: impl Fn(&Line) -> Option<String>) -> Result<()> {
        for path in self.paths()? {
            let old = fs_err::read(&path)?;
            let Parsed { lines, spans, .. } = line::parse(&old, &files::shown(&path, &self.root))?;
            let mut bytes = old.clone();
            for (line, span) in lines.iter().zip(spans).rev() {
                let Some(id) = new_id(line) else { continue };
                let mut object: serde_json::Value =
                    serde_json::from_slice(&old[span.clone()]).map_err(std::io::Error::from)?;
                object["id"] = id.into();
                bytes.splice(span, object.to_string().into_bytes());
            }
            if bytes != old {
                files::write_atomically(&path, &bytes)?;
            }
        }
        Ok(())
    }

    pub(crate) fn lock(&self) -> Result<FileLock> {
        match self.owner {
            Owner::Project => store::lock(&store::ensure(&self.root)?, "memory"),
            Owner::User => store::lock(&self.folder, "memory"),
        }
    }

    /// Call with the lock held.
    pub(crate) fn append(&self, kind: Kind, lines: &[&Line]) -> Result<()> {
        fs_err::create_dir_all(&self.folder)?;
        let attributes = self.folder.join(".gitattributes");
        if self.owner == Owner::Project && fs_err::symlink_metadata(&attributes).is_err() {
            files::write_atomically(&attributes, b"*.jsonl merge=union\n")?;
        }
        let path = files::resolve_inside(&self.root, &self.folder.join(kind.file_name()))?;
        let mut file =
            fs_err::OpenOptions::new().create(true).read(true).append(true).open(path)?;
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        Ok(file.write_all(line::to_append(last[0], lines).as_bytes())?)
    }
}

/// Applies confirmations and corrections to the entries that are not forgotten. A line that is there twice counts once.
fn fold(lines: Vec<Line>, owner: Owner) -> Vec<Memory> {
    let mut memories = Vec::new();
    let mut confirmations = HashSet::new();
    let mut corrections = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::with_capacity(lines.len());
    let forgotten = line::forgotten(&lines);
    for line in lines {
        if let Some(target) = line.confirms {
            confirmations.insert((target, line.id, line.test.is_some()));
        } else if let (Some(id), Some(content)) = (line.id, line.content) {
            if *places.entry(id.clone()).or_insert(memories.len()) != memories.len() {
                continue;
            }
            let superseded =
                line.lineage.and_then(|lineage| lineage.supersedes).unwrap_or_default();
            corrections.extend(superseded.into_iter().map(|old| (old, memories.len())));
            memories.push(Memory {
                id,
                kind: line.kind.and_then(|kind| kind.parse().ok()).unwrap_or_default(),
                content,
                tags: line.tags.into_iter().flatten().filter(|tag| !tag.is_empty()).collect(),
                weight: line.weight.unwrap_or(FIRST_WEIGHT),
                confirmations: 0,
                created_at: line.created_at,
                corrected_by: None,
                owner,
            });
        }
    }
    for (target, _, by_test) in confirmations {
        if let Some(memory) = places.get(&target).map(|at| &mut memories[*at]) {
            memory.weight += if by_test { GAIN_BY_TEST } else { GAIN_BY_USE };
            memory.confirmations += 1;
        }
    }
    // Of two corrections made on different branches, the later one is named.
    corrections.sort_by_key(|(_, at)| (memories[*at].created_at.clone(), memories[*at].id.clone()));
    for (old, correction) in corrections {
        if let Some(&at) = places.get(&old).filter(|at| **at != correction) {
            memories[at].corrected_by = Some(memories[correction].id.clone());
            memories[at].weight = memories[at].weight.min(CORRECTED_WEIGHT);
        }
    }
    memories.retain(|memory| !forgotten.contains(&memory.id));
    for memory in &mut memories {
        memory.weight = (memory.weight.clamp(0.0, 1.0) * 100.0).round() / 100.0;
    }
    memories
}
