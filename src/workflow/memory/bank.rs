//! The files of one memory. Lines are only ever appended, and their order means nothing, so two
//! branches merge by keeping both sides.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Kind, Memory, Owner};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::{limits, text};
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
    folder: PathBuf,
    owner: Owner,
}

/// One line: an entry, which has `content`, or a confirmation of one. The names of the fields are
/// those of the shell-script `SkillFoundry`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Line {
    pub id: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    pub created_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lineage: Option<Lineage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirms: Option<String>,
    /// The test that confirmed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lineage {
    pub supersedes: Option<Vec<String>>,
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
        let mut paths = Vec::new();
        for entry in files::optional(fs_err::read_dir(&self.folder))?.into_iter().flatten() {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "jsonl") && path.is_file() {
                paths.push(files::resolve_inside(&self.root, &path)?);
            }
        }
        paths.sort();
        let read = |path: &PathBuf| read_lines(path, &files::shown(path, &self.root));
        let mut lines = Vec::new();
        let mut damaged = Vec::new();
        for (more, torn) in paths.par_iter().map(read).collect::<Result<Vec<_>>>()? {
            lines.extend(more);
            damaged.extend(torn);
        }
        Ok(Contents { memories: fold(lines, self.owner), damaged })
    }

    pub(crate) fn lock(&self) -> Result<FileLock> {
        match self.owner {
            Owner::Project => store::lock(&store::ensure(&self.root)?, "memory"),
            Owner::User => store::lock(&self.folder, "memory"),
        }
    }

    /// Call with the lock held.
    pub(crate) fn append(&self, kind: Kind, line: &Line) -> Result<()> {
        fs_err::create_dir_all(&self.folder)?;
        let attributes = self.folder.join(".gitattributes");
        if self.owner == Owner::Project && fs_err::symlink_metadata(&attributes).is_err() {
            files::write_atomically(&attributes, b"*.jsonl merge=union\n")?;
        }
        let path = files::resolve_inside(&self.root, &self.folder.join(format!("{kind}s.jsonl")))?;
        let mut file =
            fs_err::OpenOptions::new().create(true).read(true).append(true).open(path)?;
        // A line that was torn off must not swallow this one.
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        let json = serde_json::to_string(line).map_err(std::io::Error::from)?;
        Ok(file
            .write_all(format!("{}{json}\n", if last == [b'\n'] { "" } else { "\n" }).as_bytes())?)
    }
}

/// Reads objects on one line or on several. After damage it picks up at the next one.
fn read_lines(path: &Path, shown: &str) -> Result<(Vec<Line>, Vec<String>)> {
    if fs_err::metadata(path)?.len() > limits::FILE_BYTES {
        let message = format!("`{shown}` is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(Error::new(message).hint("split it into several `.jsonl` files"));
    }
    let bytes = fs_err::read(path)?;
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        text::decode(&bytes).map_err(|error| error.context(shown))?;
    }
    let mut lines = Vec::new();
    let mut damaged = Vec::new();
    let mut line_number = 1;
    let mut counted = 0;
    let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    while !rest.trim_ascii_start().is_empty() {
        rest = rest.trim_ascii_start();
        let mut stream = serde_json::Deserializer::from_slice(rest).into_iter::<Line>();
        if rest.starts_with(b"{")
            && let Some(Ok(line)) = stream.next()
        {
            lines.push(line);
            rest = &rest[stream.byte_offset()..];
            continue;
        }
        let offset = bytes.len() - rest.len();
        line_number += memchr::memchr_iter(b'\n', &bytes[counted..offset]).count();
        counted = offset;
        damaged.push(format!("{shown}:{line_number}"));
        let starts_object =
            |at: &usize| *at > 0 && (rest[at - 1] == b'\n' || rest[*at..].starts_with(b"{\"id\""));
        rest = &rest[memchr::memchr_iter(b'{', rest).find(starts_object).unwrap_or(rest.len())..];
    }
    Ok((lines, damaged))
}

/// Applies confirmations and corrections to the entries. A line that is there twice counts once.
fn fold(lines: Vec<Line>, owner: Owner) -> Vec<Memory> {
    let mut memories = Vec::new();
    let mut confirmations = HashSet::new();
    let mut corrections = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::with_capacity(lines.len());
    for line in lines {
        if let Some(target) = line.confirms {
            confirmations.insert((target, line.id, line.test.is_some()));
        } else if let Some(mut content) = line.content.filter(|content| !content.trim().is_empty())
        {
            content.truncate(content.trim_end().len());
            let id = line
                .id
                .unwrap_or_else(|| Digest::exact(content.as_bytes()).to_string()[..12].into());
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
    for memory in &mut memories {
        memory.weight = (memory.weight.clamp(0.0, 1.0) * 100.0).round() / 100.0;
    }
    memories
}
