//! Lists the bundled pack, platforms and templates for `src/base/embedded.rs`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[expect(clippy::disallowed_methods, reason = "Cargo talks to a build script by variables")]
fn main() -> io::Result<()> {
    let mut table = String::from("&[\n");
    for folder in ["agents", "platforms", "skills", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
        list(folder, &mut table)?;
    }
    // A static glibc has this function only if it is asked for. Without it, Rust copies our whole
    // process to start a program in another folder.
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-bins=-Wl,-u,posix_spawn_file_actions_addchdir_np");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("embedded.rs"), table + "]")
}

fn list(path: &str, table: &mut String) -> io::Result<()> {
    if Path::new(path).is_dir() {
        let mut names = fs::read_dir(path)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        names.sort();
        return names
            .iter()
            .try_for_each(|name| list(&format!("{path}/{}", name.display()), table));
    }
    // The first line decides, so that a build on Windows embeds the same pack.
    let executable = fs::read(path)?.starts_with(b"#!");
    let bytes = format!("include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))");
    let row = format!("File {{ path: {path:?}, bytes: {bytes}, executable: {executable} }},\n");
    table.push_str(&row);
    Ok(())
}
