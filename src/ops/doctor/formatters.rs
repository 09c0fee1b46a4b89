//! Whether a code formatter of the project would rewrite third-party scripts.
//!
//! A reformatted script counts as the user's edit, and conflicts with upstream's next change to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::check::Check;
use crate::engine::{Workspace, trust};
use crate::sys::files;

struct Formatter {
    name: &'static str,
    /// Each file that can configure it, with a text that the file must then hold.
    configs: &'static [(&'static str, &'static str)],
    extensions: &'static [&'static str],
    /// Its list of ignored paths in git's syntax. Without one, they are in its configuration.
    ignore_file: Option<&'static str>,
    /// The setting that excludes some folders.
    exclusion: fn(&[String]) -> String,
}

const WEB: &[&str] = &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "json", "css", "html"];

const FORMATTERS: [Formatter; 5] = [
    Formatter {
        name: "Prettier",
        configs: &[
            (".prettierrc", ""),
            (".prettierrc.json", ""),
            (".prettierrc.yaml", ""),
            (".prettierrc.yml", ""),
            (".prettierrc.toml", ""),
            (".prettierrc.js", ""),
            (".prettierrc.cjs", ""),
            (".prettierrc.mjs", ""),
            ("prettier.config.js", ""),
            ("prettier.config.cjs", ""),
            ("prettier.config.mjs", ""),
            ("prettier.config.ts", ""),
            ("package.json", "\"prettier\""),
        ],
        extensions: WEB,
        ignore_file: Some(".prettierignore"),
        exclusion: |folders| format!("the lines {}", list(folders, "`/", "/`")),
    },
    Formatter {
        name: "Biome",
        configs: &[("biome.json", ""), ("biome.jsonc", "")],
        extensions: WEB,
        ignore_file: None,
        exclusion: |folders| {
            format!("`\"files\": {{ \"includes\": [\"**\", {}] }}`", list(folders, "\"!", "\""))
        },
    },
    Formatter {
        name: "dprint",
        configs: &[("dprint.json", ""), (".dprint.json", ""), ("dprint.jsonc", "")],
        extensions: WEB,
        ignore_file: None,
        exclusion: |folders| format!("`\"excludes\": [{}]`", list(folders, "\"", "\"")),
    },
    Formatter {
        name: "Ruff",
        configs: &[(".ruff.toml", ""), ("ruff.toml", ""), ("pyproject.toml", "[tool.ruff")],
        extensions: &["py"],
        ignore_file: None,
        exclusion: |folders| format!("`extend-exclude = [{}]`", list(folders, "\"", "\"")),
    },
    Formatter {
        name: "Black",
        configs: &[("pyproject.toml", "[tool.black]")],
        extensions: &["py"],
        ignore_file: None,
        exclusion: |folders| format!("`extend-exclude = '^/({})/'`", folders.join("|")),
    },
];

/// One check for each formatter that the project configures.
pub(super) fn checks(workspace: &Workspace) -> Vec<Check> {
    let read =
        |name: &str| files::read_text(&workspace.installation.root.join(name)).ok().flatten();
    let mut checks = Vec::new();
    for formatter in &FORMATTERS {
        let config = formatter.configs.iter().find_map(|(name, sign)| {
            read(name).filter(|text| text.contains(sign)).map(|text| (*name, text))
        });
        let Some((config_file, config)) = config else { continue };
        // All of these formatters skip what `.gitignore` names.
        let ignore_texts = [Some(".gitignore"), formatter.ignore_file].map(|name| read(name?));
        let ignored = matcher(&workspace.installation.root, ignore_texts.iter().flatten());
        let mut folders = folders_with_scripts(workspace, formatter, &ignored);
        if formatter.ignore_file.is_none() {
            folders.retain(|folder| !config.contains(folder.split('/').next().unwrap_or(folder)));
        }
        checks.push(check(formatter, config_file, &folders));
    }
    checks
}

fn check(formatter: &Formatter, config_file: &str, folders: &[String]) -> Check {
    if folders.is_empty() {
        return Check::new("formatter", Vec::new(), "");
    }
    let detail = format!(
        "{} would rewrite third-party scripts in {}, which then count as your edits",
        formatter.name,
        list(folders, "`", "`")
    );
    let file = formatter.ignore_file.unwrap_or(config_file);
    let exclusion = (formatter.exclusion)(folders);
    Check::warning("formatter", detail, format!("add {exclusion} to `{file}`"))
}

/// The hosts' folders that hold a third party's file which the formatter would rewrite.
fn folders_with_scripts(
    workspace: &Workspace,
    formatter: &Formatter,
    ignored: &Gitignore,
) -> Vec<String> {
    let is_formatted = |path: &PathBuf| {
        path.extension().is_some_and(|it| formatter.extensions.iter().any(|known| it == *known))
            && !ignored.matched_path_or_any_parents(path, false).is_ignore()
    };
    let mut folders = BTreeSet::new();
    for (id, entry) in &workspace.lock.entries {
        if !trust::is_third_party(&entry.source) {
            continue;
        }
        for copy in workspace.copies_of(id).into_iter().filter(|copy| copy.is_dir()) {
            let mut paths = walkdir::WalkDir::new(&copy).into_iter().flatten();
            if paths.any(|entry| is_formatted(&entry.into_path())) {
                folders.extend(copy.parent().map(|folder| workspace.installation.label(folder)));
            }
        }
    }
    folders.into_iter().collect()
}

fn matcher<'a>(root: &Path, texts: impl Iterator<Item = &'a String>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(root);
    for line in texts.flat_map(|text| crate::base::text::without_bom(text).lines()) {
        // The formatter skips a malformed pattern too.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn list(folders: &[String], before: &str, after: &str) -> String {
    let quoted: Vec<_> = folders.iter().map(|folder| format!("{before}{folder}{after}")).collect();
    quoted.join(", ")
}
