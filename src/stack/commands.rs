//! The gate commands that suit each stack.

use super::folder::{Folder, IDS};
use crate::manifest::gate::Tier;

const LINT: Tier = Tier::T2;
const TEST: Tier = Tier::T3;
const SECURITY: Tier = Tier::T4;
const BUILD: Tier = Tier::T5;

type Proposal = Vec<(Tier, String)>;

pub(super) fn propose(folders: &[Folder], is_installed: &dyn Fn(&str) -> bool) -> Proposal {
    let mut proposed = Proposal::new();
    for id in IDS {
        // A project's own commands cover its members, so only the outermost ones count.
        let mut covered: Vec<&str> = Vec::new();
        for folder in folders.iter().filter(|folder| folder.evidence(id).is_some()) {
            let is_inside =
                |outer: &&str| outer.is_empty() || folder.place.starts_with(&format!("{outer}/"));
            if covered.iter().any(is_inside) {
                continue;
            }
            let Some(enter) = enter(&folder.place) else { continue };
            let mut commands = for_stack(id, folder);
            commands.extend(
                audit(id, folder, is_installed).map(|command| (SECURITY, command.to_owned())),
            );
            if id == "make" {
                commands.retain(|(tier, _)| proposed.iter().all(|(filled, _)| filled != tier));
            }
            if !commands.is_empty() {
                covered.push(&folder.place);
            }
            proposed.extend(commands.into_iter().map(|(tier, run)| (tier, enter.clone() + &run)));
        }
    }
    if let Some(rules) = folders[0].first(&[".semgrep.yml", ".semgrep.yaml", ".semgrep"]) {
        proposed.push((SECURITY, format!("semgrep scan --error --metrics off --config {rules}")));
    }
    proposed
}

/// The `cd` that puts a command in a folder, unless a shell could read the name as something else.
fn enter(place: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "._-/ ".contains(c);
    match place {
        "" => Some(String::new()),
        _ if !place.chars().all(is_plain) || place.starts_with('-') => None,
        _ if place.contains(' ') => Some(format!("cd \"{place}\" && ")),
        _ => Some(format!("cd {place} && ")),
    }
}

fn for_stack(id: &str, folder: &Folder) -> Proposal {
    match id {
        "rust" => rust(folder),
        "node" => node(folder),
        "python" => python(folder),
        "go" => go(folder),
        "java" => java(folder),
        "dotnet" => list(&[(TEST, "dotnet test"), (BUILD, "dotnet build")]),
        "ruby" => ruby(folder),
        "swift" if folder.has("Package.swift") => {
            list(&[(TEST, "swift test"), (BUILD, "swift build")])
        }
        "make" => make(folder),
        _ => Proposal::new(),
    }
}

/// The stack's usual check of its dependencies for known vulnerabilities, if it is installed.
fn audit(id: &str, folder: &Folder, is_installed: &dyn Fn(&str) -> bool) -> Option<&'static str> {
    let (program, command) = match id {
        // `cargo deny check` covers that too.
        "rust" if !folder.has("deny.toml") => ("cargo-audit", "cargo audit"),
        "node" if folder.has("pnpm-lock.yaml") => ("pnpm", "pnpm audit --audit-level high"),
        "node" if folder.has(".yarnrc.yml") => ("yarn", "yarn npm audit --severity high"),
        "node" if folder.has("bun.lock") => ("bun", "bun audit --audit-level=high"),
        "node" if folder.has("package-lock.json") => ("npm", "npm audit --audit-level=high"),
        "python" if folder.has("requirements.txt") => {
            ("pip-audit", "pip-audit -r requirements.txt")
        }
        "python" if folder.has("pyproject.toml") => ("pip-audit", "pip-audit ."),
        "go" => ("govulncheck", "govulncheck ./..."),
        "ruby" if folder.has("Gemfile.lock") => ("bundle-audit", "bundle-audit check --update"),
        _ => return None,
    };
    is_installed(program).then_some(command)
}

fn list(commands: &[(Tier, &str)]) -> Proposal {
    commands.iter().map(|(tier, command)| (*tier, (*command).to_owned())).collect()
}

fn rust(folder: &Folder) -> Proposal {
    let all = if folder.text("Cargo.toml").contains("[workspace") { " --workspace" } else { "" };
    let mut commands = vec![
        (LINT, format!("cargo clippy{all} --all-targets -- -D warnings")),
        (TEST, format!("cargo test{all}")),
        (BUILD, format!("cargo build{all}")),
    ];
    if folder.has("deny.toml") {
        commands.push((SECURITY, "cargo deny check".to_owned()));
    }
    commands
}

fn node(folder: &Folder) -> Proposal {
    let package = folder.package_json();
    let declared = package["packageManager"].as_str().and_then(|pin| pin.split('@').next());
    let lock = folder.first(&["pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"]);
    let (manager, exec) = match declared.or(lock).unwrap_or("") {
        name if name.starts_with("pnpm") => ("pnpm", "pnpm exec"),
        name if name.starts_with("yarn") => ("yarn", "yarn run"),
        name if name.starts_with("bun") => ("bun", "bun run"),
        _ => ("npm", "npx --no --"),
    };
    let script = |names: &[&str]| {
        // `npm init` writes a test script that only fails.
        let is_real = |name: &&&str| {
            package["scripts"][**name]
                .as_str()
                .is_some_and(|run| !run.contains("no test specified"))
        };
        names.iter().find(is_real).map(|name| format!("{manager} run {name}"))
    };
    let compiler = folder.has("tsconfig.json") && folder.depends_on("typescript").is_some();
    let types = script(&["typecheck", "type-check", "check-types"])
        .or_else(|| compiler.then(|| format!("{exec} tsc --noEmit")));
    [
        (LINT, types),
        (LINT, script(&["lint"])),
        (TEST, script(&["test"])),
        (BUILD, script(&["build"])),
    ]
    .into_iter()
    .filter_map(|(tier, command)| Some((tier, command?)))
    .collect()
}

fn python(folder: &Folder) -> Proposal {
    let python = match folder.first(&["uv.lock", "poetry.lock", "pdm.lock", "Pipfile", ".venv"]) {
        Some("uv.lock") => "uv run python",
        Some("poetry.lock") => "poetry run python",
        Some("pdm.lock") => "pdm run python",
        Some("Pipfile") => "pipenv run python",
        Some(_) if cfg!(windows) => r".venv\Scripts\python",
        Some(_) => ".venv/bin/python",
        None if cfg!(windows) => "python",
        None => "python3",
    };
    let settings = [
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "Pipfile",
        "requirements.txt",
        "requirements-dev.txt",
    ]
    .map(|name| folder.text(name))
    .join("\n");
    let uses =
        |tool: &str, files: &[&str]| settings.contains(tool) || folder.first(files).is_some();
    let mut commands = Proposal::new();
    for (tool, files, arguments) in [
        ("ruff", &["ruff.toml", ".ruff.toml"][..], "check ."),
        ("flake8", &[".flake8"], "."),
        ("mypy", &["mypy.ini", ".mypy.ini"], "."),
        ("pyright", &["pyrightconfig.json"], "."),
    ] {
        // Ruff's own settings name the flake8 plugins that it replaces.
        if uses(tool, files) && (tool != "flake8" || commands.is_empty()) {
            commands.push((LINT, format!("{python} -m {tool} {arguments}")));
        }
    }
    let tests = folder.first(&["tests", "test"]);
    let runner = match tests {
        _ if uses("pytest", &["pytest.ini", "conftest.py"]) => "pytest".to_owned(),
        _ if folder.has("manage.py") => "manage test".to_owned(),
        _ if has_bare_test_functions(folder, tests) => "pytest".to_owned(),
        // Discovery does not enter a folder that is no package.
        Some(tests) if !folder.path.join(tests).join("__init__.py").is_file() => {
            format!("unittest discover -s {tests}")
        }
        _ => "unittest discover".to_owned(),
    };
    commands.push((TEST, format!("{python} -m {runner}")));
    commands
}

/// Tests outside a class, which `unittest` would not run.
fn has_bare_test_functions(folder: &Folder, tests: Option<&str>) -> bool {
    let below = tests.map(|name| Folder::read(folder.path.join(name), String::new()));
    [Some(folder), below.as_ref()].into_iter().flatten().any(|folder| {
        (folder
            .names
            .iter()
            .filter(|name| name.contains("test") && name.rsplit('.').next() == Some("py")))
        .any(|name| folder.text(name).lines().any(|line| line.starts_with("def test")))
    })
}

fn go(folder: &Folder) -> Proposal {
    let has_linter = folder.first(&[".golangci.yml", ".golangci.yaml", ".golangci.toml"]).is_some();
    let lint = if has_linter { "golangci-lint run" } else { "go vet ./..." };
    // Without `-o`, a lone main package leaves its binary in the project.
    let build = if cfg!(windows) { "go build -o NUL ./..." } else { "go build -o /dev/null ./..." };
    list(&[(LINT, lint), (TEST, "go test ./..."), (BUILD, build)])
}

fn java(folder: &Folder) -> Proposal {
    let tool = |wrapper: &str, installed: &str| {
        let here = if cfg!(windows) { "" } else { "./" };
        if folder.has(wrapper) { format!("{here}{wrapper}") } else { installed.to_owned() }
    };
    if folder.has("pom.xml") {
        let maven = tool("mvnw", "mvn");
        vec![(TEST, format!("{maven} -B test")), (BUILD, format!("{maven} -B -DskipTests package"))]
    } else {
        // Gradle would otherwise call the tests up to date, and show no sign that any ran.
        let gradle = tool("gradlew", "gradle") + " --console=plain";
        vec![
            (TEST, format!("{gradle} --no-build-cache cleanTest test")),
            (BUILD, format!("{gradle} assemble")),
        ]
    }
}

fn ruby(folder: &Folder) -> Proposal {
    let exec = if folder.has("Gemfile") { "bundle exec " } else { "" };
    let runner = match folder.first(&[".rspec", "spec", "config.ru", "Rakefile"]) {
        Some(".rspec" | "spec") => Some("rspec"),
        Some(_) if folder.path.join("bin/rails").is_file() => Some("rails test"),
        _ => folder.has("Rakefile").then_some("rake test"),
    };
    let lint = folder.has(".rubocop.yml").then(|| (LINT, format!("{exec}rubocop")));
    lint.into_iter().chain(runner.map(|runner| (TEST, format!("{exec}{runner}")))).collect()
}

fn make(folder: &Folder) -> Proposal {
    let rules = folder.evidence("make").map(|name| folder.text(name)).unwrap_or_default();
    let has_target = |target: &&str| {
        (rules.lines().filter(|line| !line.starts_with(['\t', '#'])))
            .filter_map(|line| line.split_once(':').filter(|(_, rest)| !rest.starts_with('=')))
            .any(|(targets, _)| targets.split_whitespace().any(|name| name == *target))
    };
    [(LINT, &["lint"][..]), (TEST, &["test", "check"]), (BUILD, &["build", "all"])]
        .into_iter()
        .filter_map(|(tier, targets)| {
            Some((tier, format!("make {}", targets.iter().copied().find(has_target)?)))
        })
        .collect()
}
