//! The folders that `build.rs` puts inside the binary.

pub struct File {
    /// From the repository's root, such as `templates/claude-agent.md`.
    pub path: &'static str,
    pub bytes: &'static [u8],
    pub executable: bool,
}

static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The files below a top-level folder, each with the rest of its path.
pub fn folder(name: &str) -> impl Iterator<Item = (&'static str, &'static File)> {
    FILES
        .iter()
        .filter_map(move |file| Some((file.path.strip_prefix(name)?.strip_prefix('/')?, file)))
}

pub fn text(path: &str) -> Option<&'static str> {
    std::str::from_utf8(FILES.iter().find(|file| file.path == path)?.bytes).ok()
}
