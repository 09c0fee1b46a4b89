//! Running a script in the system's shell.

use std::path::Path;
use std::process::Command;

use crate::sys::git;

/// A command that runs every line of `script` in `folder`, and stops at the first that fails.
pub(crate) fn shell(script: &str, folder: &Path) -> Command {
    let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    #[cfg(unix)]
    shell.args(["-ec", script]);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(
        &mut shell,
        format!("/d /s /c \"{}\"", cmd_line(script, &folder.to_string_lossy())),
    );
    // Inside a git hook, a script that runs git would otherwise work on the commit in progress.
    for (name, _) in git::command(folder).get_envs().filter(|(_, value)| value.is_none()) {
        shell.env_remove(name);
    }
    shell.current_dir(folder);
    shell
}

/// A script as one line, because `cmd /c` ignores all lines after the first.
///
/// `cmd` cannot start in a network folder, and would run in `C:\Windows`. `pushd` can enter one.
#[cfg(any(windows, test))]
fn cmd_line(script: &str, folder: &str) -> String {
    const STOP_ON_FAILURE: &str = "& (if errorlevel 1 exit 1) & (if not errorlevel 0 exit 1) & ";
    let mut lines = Vec::new();
    let share = folder.strip_prefix(r"\\?\UNC\").or_else(|| folder.strip_prefix(r"\\"));
    if let Some(share) = share.filter(|share| !share.starts_with(r"?\")) {
        lines.push(format!(r#"pushd "\\{share}""#));
    }
    let is_remark = |line: &str| line.starts_with("::") || line.to_lowercase().starts_with("rem ");
    let script = script.replace("\r\n", "\n").replace("^\n", "");
    for line in script.lines().map(str::trim) {
        if !line.is_empty() && !is_remark(line) {
            lines.push(line.to_owned());
        }
    }
    lines.join(STOP_ON_FAILURE)
}

#[cfg(test)]
mod tests {
    use super::cmd_line;

    #[test]
    fn cmd_gets_every_line_and_enters_a_network_folder() {
        let stop = "& (if errorlevel 1 exit 1) & (if not errorlevel 0 exit 1) & ";
        assert_eq!(cmd_line("a || b\r\n\r\nREM why\nc ^\nd", r"C:\x"), format!("a || b{stop}c d"));
        assert_eq!(cmd_line("a", r"\\?\UNC\nas\x"), format!(r#"pushd "\\nas\x"{stop}a"#));
        assert_eq!(cmd_line("a", r"\\?\C:\x"), "a");
    }
}
