//! Warnings about a skill that only its source can give.

use pulldown_cmark::{Event, Parser, Tag};

use super::Source;
use super::listing::{Omission, follow};
use crate::base::rel_path::RelPath;
use crate::base::text::{self, count};
use crate::model::item::{Item, Kind, SKILL_FILE};

pub(crate) fn on(source: &Source, item: &Item) -> Vec<String> {
    let mut remarks = Vec::new();
    if item.id.kind != Kind::Skill {
        return remarks;
    }
    if item.path.is_none() && item.files.len() > 1 {
        let size = item.files.values().map(|blob| blob.len).sum::<u64>().div_ceil(1024);
        let files = count(item.files.len(), "file");
        remarks.push(format!("the skill is its source's whole folder: {files}, {size} KiB; `add --exclude-files` leaves some out"));
    }
    for (path, blob) in &item.files {
        let shown = || item.source_path(path.as_str());
        if path.file_name() == SKILL_FILE && path.as_str() != SKILL_FILE {
            remarks.push(format!("`{}` is installed as this skill's content, and some hosts load it as a skill of its own", shown()));
        }
        if blob
            .bytes()
            .is_some_and(|bytes| bytes.starts_with(b"version https://git-lfs.github.com/spec/"))
        {
            remarks.push(format!("`{}` is a Git LFS pointer, not the file itself", shown()));
        }
    }
    let prefix = item.source_path("");
    for (path, omission) in
        source.listing.omitted.iter().filter(|(path, _)| path.starts_with(&prefix))
    {
        match omission {
            Omission::Ignored => {
                remarks.push(format!("`{path}` is git-ignored in its source, and was left out"));
            }
            Omission::Skipped(why) => remarks.push(format!("`{path}` {why}, and was left out")),
            Omission::Failed(_) => {}
        }
    }
    remarks.extend(links_out(source, item));
    remarks
}

fn links_out(source: &Source, item: &Item) -> Vec<String> {
    let mut remarks = Vec::new();
    for (file, blob) in item.files.iter().filter(|(file, _)| file.as_str().ends_with(".md")) {
        let climbs = |bytes: &[u8]| memchr::memmem::find(bytes, b"../").is_some();
        let Some(content) = blob.bytes().is_some_and(climbs).then(|| blob.text()).flatten() else {
            continue;
        };
        for (event, span) in Parser::new(content).into_offset_iter() {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if !dest_url.trim_start_matches("./").starts_with("../")
                || follow(file.parent().as_ref(), &dest_url).is_some()
            {
                continue;
            }
            let path = item.source_path(file.as_str());
            let target = RelPath::new(path.as_str())
                .ok()
                .and_then(|path| follow(path.parent().as_ref(), &dest_url));
            let holds = |folder: &RelPath| {
                target
                    .as_ref()
                    .is_some_and(|target| target == folder || target.below(folder).is_some())
            };
            let sibling = source.offers.iter().find(|offer| offer.path.as_ref().is_some_and(holds));
            let whose = sibling.map_or_else(String::new, |offer| format!(" for {}", offer.id));
            remarks.push(format!(
                "{path}:{}: the link to `{dest_url}` leaves the skill{whose}",
                text::position(content, span.start).0
            ));
        }
    }
    remarks
}
