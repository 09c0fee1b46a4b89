//! Turning a command's output into what each program in it printed.

use crate::base::text;

/// The output with LF endings and no colours.
pub(crate) fn plain(bytes: &[u8]) -> String {
    let output = text::to_lf(&String::from_utf8_lossy(bytes)).replace('\r', "\n");
    anstream::adapter::strip_str(&output).to_string()
}

/// pnpm and Turborepo run tasks side by side, and put the task's name before each line. This
/// removes the names, and puts each task's lines together.
pub(crate) fn without_task_prefixes(output: &str) -> String {
    let mut tasks: Vec<(&str, String)> = Vec::new();
    let mut others = String::new();
    for line in output.lines() {
        if let Some(name) = announced_task(line)
            && !tasks.iter().any(|(known, _)| *known == name)
        {
            tasks.push((name, String::new()));
            continue;
        }
        let of_task = tasks.iter_mut().find_map(|(name, lines)| {
            let rest = line.strip_prefix(*name)?.strip_prefix(':')?;
            Some((lines, if rest.is_empty() { rest } else { rest.strip_prefix(' ')? }))
        });
        let (lines, text) = of_task.unwrap_or((&mut others, line));
        lines.push_str(text);
        lines.push('\n');
    }
    tasks.into_iter().fold(others, |all, (_, lines)| all + &lines)
}

/// The name in pnpm's `packages/a test$ vitest` or Turborepo's `a:test: cache miss, executing`.
fn announced_task(line: &str) -> Option<&str> {
    if let Some((name, _)) = line.split_once(": cache ") {
        return (name.contains(':') && !name.contains(' ')).then_some(name);
    }
    let (name, _) = line.split_once("$ ")?;
    let (folder, script) = name.split_once(' ')?;
    (!folder.is_empty() && !script.is_empty() && !script.contains(' ')).then_some(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn tasks_are_untangled() {
        let pnpm = "Scope: 2\np/a test$ x\np/b test$ y\np/a test: 1\np/b test:   2\np/a test: 3\n";
        assert_eq!(super::without_task_prefixes(pnpm), "Scope: 2\n1\n3\n  2\n");
        let turbo = "@s/a:test: cache bypass, force executing 1f\n@s/a:test:\n@s/a:test: 1\n";
        assert_eq!(super::without_task_prefixes(turbo), "\n1\n");
    }
}
