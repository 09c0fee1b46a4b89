//! Whether the tools that proposed commands need are installed.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::Serialize;

use crate::base::text::short_list;
use crate::sys::env::Env;
use crate::sys::files;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct MissingTool {
    pub command: String,
    pub tool: String,
}

/// One warning for all of them, since several commands often need one tool.
pub(crate) fn missing_tools_warning(missing: &[MissingTool]) -> Option<String> {
    let tools: BTreeSet<&String> = missing.iter().map(|it| &it.tool).collect();
    let tools = Vec::from_iter(tools);
    let (verb, pronoun) = match tools.len() {
        0 => return None,
        1 => ("is", "it"),
        _ => ("are", "them"),
    };
    Some(format!(
        "the gate needs {}, which {verb} not installed: it blocks until you install {pronoun}, or change `[gate]`",
        short_list(&tools, usize::MAX)
    ))
}

/// Understands the commands that we propose. No program from the project is run.
pub(crate) fn missing_tools<'a>(
    commands: impl IntoIterator<Item = &'a String>,
    root: &Path,
    env: &Env,
) -> Vec<MissingTool> {
    let missing = |command: &String| {
        let (folder, line) = match command.strip_prefix("cd ").and_then(|it| it.split_once(" && "))
        {
            Some((folder, line)) => (root.join(folder.trim_matches('"')), line),
            None => (root.to_owned(), command.as_str()),
        };
        let tool = missing_tool(&line.split(' ').collect::<Vec<_>>(), &folder, env)?;
        Some(MissingTool { command: command.clone(), tool })
    };
    commands.into_iter().filter_map(missing).collect()
}

fn missing_tool(words: &[&str], folder: &Path, env: &Env) -> Option<String> {
    let program = *words.first()?;
    let is_local =
        folder.join(program).is_file() || folder.join(format!("{program}.exe")).is_file();
    if !is_local && env.find_program(program).is_none() {
        return Some(program.to_owned());
    }
    let (tool, is_installed) = match *words {
        ["cargo", tool @ ("clippy" | "deny" | "audit"), ..] => {
            (format!("cargo-{tool}"), env.find_program(&format!("cargo-{tool}")).is_some())
        }
        [_, "-m", "unittest" | "manage", ..] => return None,
        [_, "-m", module, ..] if is_local => {
            let script = folder.join(program).with_file_name(module);
            (module.to_owned(), script.exists() || script.with_extension("exe").exists())
        }
        [_, "-m", module, ..] => (module.to_owned(), has_python_module(program, module, env)),
        ["npm" | "pnpm" | "bun", "run", script] => {
            let package = files::read_text(&folder.join("package.json")).ok()??;
            let package: serde_json::Value = serde_json::from_str(&package).ok()?;
            let tool = package["scripts"][script].as_str()?.split(' ').next()?;
            // The script may start with a variable, a path or one of the shell's own commands.
            let is_name = tool.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            (
                tool.to_owned(),
                !is_name || matches!(tool, "cd" | "exit") || has_node_tool(tool, folder, env),
            )
        }
        ["npx", "--no", "--", tool, ..] | ["pnpm", "exec", tool, ..] => {
            (tool.to_owned(), has_node_tool(tool, folder, env))
        }
        _ => return None,
    };
    (!is_installed).then_some(tool)
}

fn has_node_tool(tool: &str, folder: &Path, env: &Env) -> bool {
    folder.ancestors().any(|folder| folder.join("node_modules/.bin").join(tool).exists())
        || env.find_program(tool).is_some()
}

/// Asks the user's Python, in an empty folder so that it imports nothing from the project.
fn has_python_module(python: &str, module: &str, env: &Env) -> bool {
    const PROBE: &str =
        "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))";
    let (Some(python), Ok(folder)) = (env.find_program(python), tempfile::tempdir()) else {
        return true;
    };
    let mut probe = Command::new(python);
    probe.args(["-c", PROBE, module]).current_dir(folder.path()).stdin(Stdio::null());
    probe.output().is_ok_and(|output| output.status.success())
}
