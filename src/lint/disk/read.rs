//! Reading a candidate's files.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::find::Candidate;
use super::folders::{HostFolders, with_slashes};
use super::walk::Entry;
use crate::base::digest::looks_like_text;
use crate::base::limits;
use crate::lint::subject::{Content, File, Link, Subject, stem_of};
use crate::model::item::Kind;
use crate::source::discover::Shape;
use crate::source::discover::proof::{self, Proof};
use crate::sys::files;

/// `None` if it turns out not to be an item.
pub(crate) fn subject(candidate: &Candidate, cwd: &Path, folders: &HostFolders) -> Option<Subject> {
    let Candidate { kind, shape, path, proof, .. } = candidate;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = stem_of(*shape, &name).to_owned();
    let main = file(&candidate.files[0], candidate, limits::DOCUMENT_BYTES);
    let text = main.text().unwrap_or("");
    let is_something_else = *proof == Proof::LooseAgent
        && !proof::reads_like_agent(text)
        && !proof::says_when_to_use(text);
    if !proof.is_met(text, &stem) || is_something_else {
        return None;
    }
    let is_bare = candidate.may_be_bare && !Proof::Frontmatter.is_met(text, &stem);
    let others =
        candidate.files[1..].iter().map(|entry| file(entry, candidate, limits::FILE_BYTES));
    let mut place = candidate.place.clone();
    if *kind == Kind::Agent
        && let Some(place) = &mut place
    {
        folders.drop_served_readers(place);
    }
    Some(Subject {
        kind: *kind,
        path: files::shown(path, cwd),
        stem,
        files: [main].into_iter().chain(others).collect(),
        place,
        shape: if is_bare { Shape::Command } else { *shape },
        link: folder_link(candidate),
    })
}

fn folder_link(candidate: &Candidate) -> Option<Link> {
    let root = match &candidate.place {
        Some(place) => Path::new(&place.root),
        None if candidate.may_be_linked => &candidate.project.typed,
        None => return None,
    };
    let folder = candidate.files[0].path.parent()?;
    let real = dunce::canonicalize(folder).ok()?;
    let real_root = dunce::canonicalize(root).ok()?;
    match real.strip_prefix(&real_root) {
        Ok(rest) if Ok(rest) == folder.strip_prefix(root) => None,
        Ok(_) => Some(Link::InProject),
        Err(_) => Some(Link::OutOfProject),
    }
}

fn file(entry: &Entry, candidate: &Candidate, max_bytes: u64) -> File {
    let is_main = entry.path == candidate.files[0].path;
    let target = entry.is_link.then(|| dunce::canonicalize(&entry.path).ok()).flatten();
    let link = target.map(|target| {
        let is_in_item = || {
            dunce::canonicalize(&candidate.path)
                .is_ok_and(|it| it != target && target.starts_with(it))
        };
        if target.starts_with(&candidate.project.real) || is_in_item() {
            Link::InProject
        } else {
            Link::OutOfProject
        }
    });
    let content = if link == Some(Link::OutOfProject) && !is_main {
        Content::Skipped
    } else {
        content(&entry.path, max_bytes, is_main)
            .unwrap_or_else(|error| Content::Unreadable(error.kind().to_string()))
    };
    let name = entry.path.strip_prefix(&candidate.path).unwrap_or(&entry.path);
    File { name: with_slashes(name), content, link }
}

fn content(path: &Path, max_bytes: u64, is_main: bool) -> io::Result<Content> {
    const ENOUGH_TO_TELL: u64 = 1 << 16;
    // Opening a pipe would wait for ever.
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    if metadata.len() > max_bytes {
        return if is_main {
            Ok(Content::Skipped)
        } else {
            Err(io::ErrorKind::FileTooLarge.into())
        };
    }
    let mut file = fs_err::File::open(path)?;
    let mut bytes = vec![0; metadata.len().min(ENOUGH_TO_TELL) as usize];
    file.read_exact(&mut bytes)?;
    if !is_main && !looks_like_text(&bytes) {
        return Ok(Content::Skipped);
    }
    if metadata.len() > ENOUGH_TO_TELL {
        file.take(max_bytes).read_to_end(&mut bytes)?;
    }
    Ok(Content::Bytes(Arc::new(bytes)))
}
