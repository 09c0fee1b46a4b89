//! Detection and proposals, on small projects.

use super::*;
use crate::sys::files;

fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, content) in files {
        files::write_atomically(&folder.path().join(path), content.as_bytes()).unwrap();
    }
    folder
}

fn propose_gate(manifest: &str, root: &Path) -> Result<String> {
    super::propose_gate(manifest, root, &Env::capture(Some(root))?)
}

#[cfg(unix)]
fn proposed(files: &[(&str, &str)], tier: Tier) -> Vec<String> {
    let text = propose_gate("", project(files).path()).unwrap();
    Manifest::parse(&text).unwrap().gate.commands(tier).to_vec()
}

#[test]
fn stacks_are_found_with_their_evidence() {
    let folder = project(&[
        ("Cargo.toml", ""),
        ("release.py", ""),
        ("apps/web/package.json", "\u{feff}{\"dependencies\": {\"react\": \"1\"}}"),
        ("apps/web/tsconfig.json", ""),
        ("examples/go.mod", ""),
        ("node_modules/x/Gemfile", ""),
    ]);
    let found: Vec<_> = detect(folder.path()).into_iter().map(|s| (s.id, s.evidence)).collect();
    let expected = [
        ("rust", "Cargo.toml"),
        ("node", "apps/web/package.json"),
        ("typescript", "apps/web/tsconfig.json"),
        ("react", "apps/web/package.json"),
    ];
    assert_eq!(found, expected.map(|(id, file)| (id, file.to_owned())));
    assert_eq!(detect(project(&[]).path()), []);
}

#[test]
#[cfg(unix)]
fn each_stack_gets_its_test_command() {
    let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    for (files, expected) in [
        (&[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", "")][..], "cargo test --workspace"),
        (&[package], "npm run test"),
        (&[package, ("pnpm-lock.yaml", "")], "pnpm run test"),
        (&[package, ("yarn.lock", "")], "yarn run test"),
        (&[package, ("bun.lock", "")], "bun run test"),
        (&[("pyproject.toml", "[tool.pytest]"), ("uv.lock", "")], "uv run python -m pytest"),
        (&[("a.py", ""), ("tests/test_a.py", "def test_a(): ...")], "python3 -m pytest"),
        (&[("a.py", ""), ("tests/test_a.py", "")], "python3 -m unittest discover -s tests"),
        (&[("my api/go.mod", ""), ("$(id)/go.mod", "")], "cd \"my api\" && go test ./..."),
        (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B test"),
        (&[("App.csproj", "")], "dotnet test"),
        (&[("Gemfile", ""), (".rspec", "")], "bundle exec rspec"),
        (&[("Package.swift", ""), ("Makefile", "test:\n")], "swift test"),
        (&[("Makefile", "test := 1\ncheck: all\r\n")], "make check"),
    ] {
        assert_eq!(proposed(files, Tier::T3), [expected]);
    }
    let fresh = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert_eq!(proposed(&[("package.json", fresh)], Tier::T3), [""; 0]);
}

#[test]
fn a_proposal_keeps_what_the_user_set() {
    let folder = project(&[("Cargo.toml", "")]);
    let before = "# Mine\n[gate]\ntest = \"cargo nextest run\" # fast\n";
    let after = propose_gate(before, folder.path()).unwrap();
    assert!(after.starts_with(before) && after.contains("build = \"cargo build\""), "{after}");
    assert_eq!(propose_gate(&after, folder.path()).unwrap(), after);
    assert_eq!(propose_gate("# Mine\n", project(&[]).path()).unwrap(), "# Mine\n");
}
