//! Which licence an item is under, as far as its frontmatter and the files around it say.

use std::collections::BTreeMap;

use super::document::Document;
use crate::base::rel_path::split;
use crate::base::text::{cut, one_line};

/// A licence names itself within this many characters. Later on it may name others.
const HEAD_CHARACTERS: usize = 600;
const MAX_NAME_CHARACTERS: usize = 40;

/// Each SPDX id with words that its text starts with, in lower case. The first match counts.
const KNOWN: [(&str, &[&str]); 12] = [
    ("Apache-2.0", &["apache license", "version 2.0"]),
    ("MPL-2.0", &["mozilla public license", "2.0"]),
    ("AGPL-3.0", &["gnu affero general public license"]),
    ("LGPL", &["gnu lesser general public license"]),
    ("GPL-3.0", &["gnu general public license", "version 3"]),
    ("GPL-2.0", &["gnu general public license", "version 2"]),
    ("MIT", &["permission is hereby granted, free of charge"]),
    ("MIT", &["mit license"]),
    ("ISC", &["permission to use, copy, modify, and/or distribute"]),
    ("BSD", &["redistribution and use in source and binary forms"]),
    ("CC0-1.0", &["cc0 1.0"]),
    ("Unlicense", &["free and unencumbered software"]),
];

/// The licences in a source's files, by folder.
#[derive(Debug, Default)]
pub(crate) struct Licenses(BTreeMap<String, Vec<String>>);

pub(crate) fn is_license_file(path: &str) -> bool {
    let name = split(path).1.to_ascii_uppercase();
    let stem = name.split(['.', '-']).next().unwrap_or("");
    matches!(stem, "LICENSE" | "LICENCE" | "COPYING")
}

impl Licenses {
    pub(crate) fn insert(&mut self, path: &str, text: &str) {
        let head = cut(&one_line(text), HEAD_CHARACTERS).to_lowercase();
        let known = KNOWN.iter().find(|(_, words)| words.iter().all(|word| head.contains(word)));
        let (folder, file) = split(path);
        let name = known.map_or_else(|| format!("see {file}"), |(id, _)| (*id).to_owned());
        self.0.entry(folder.to_owned()).or_default().push(name);
    }

    /// The licence of the item at `path`. A short name in its frontmatter wins over the nearest file.
    pub(crate) fn of_item(&self, path: &str, main: &str) -> Option<String> {
        let document = Document::parse(main).ok();
        let declared = document.as_ref().and_then(|it| it.string("license")).map(one_line);
        let Some(declared) = declared else { return self.nearest(path) };
        let points_to_file = declared.contains("LICENSE");
        let in_own_file = self.0.get(path).map(|names| names.join(", "));
        match in_own_file {
            Some(name) if points_to_file && !name.starts_with("see ") => Some(name),
            _ => Some(cut(&declared, MAX_NAME_CHARACTERS)),
        }
    }

    fn nearest(&self, mut path: &str) -> Option<String> {
        while !self.0.contains_key(path) && !path.is_empty() {
            path = split(path).0;
        }
        self.0.get(path).map(|names| names.join(", "))
    }
}
