//! What T1 finds, and what it leaves alone.

use super::{findings, gate, project};

/// A file's name, its text, and the rule that it breaks.
const FAULTS: &[(&str, &str, &str)] = &[
    ("a.rs", "fn a<'a>(x: &'a str) { todo!() }", "stub"),
    ("a.rs", "fn a() { let a = unimplemented!(\"later\"); }", "stub"),
    ("a.rs", "let a = 1; // FIXME", "placeholder"),
    ("a.rs", "fn a() { panic!(\"not implemented\") }", "stub"),
    ("a.rs", "#[test]\n#[ignore = \"slow\"]\nfn a() { b() }", "skipped-test"),
    ("a.rs", "#[test]\nfn a() {}", "empty-test"),
    ("a.rs", "#[test]\nfn a() {\n    // nothing yet\n}", "empty-test"),
    ("a.rs", "#[test]\nfn a() { assert!(true); }", "empty-test"),
    ("a.py", "def a():\n    raise NotImplementedError", "stub"),
    ("a.py", "def a():\n    pass", "stub"),
    ("a.py", "def a():\n    \"\"\"Does it.\"\"\"\n    ...", "stub"),
    ("a.py", "a = b // 2  # todo: round", "placeholder"),
    ("a.py", "\"\"\"\nTODO: handle the rest\n\"\"\"", "placeholder"),
    ("test_a.py", "@pytest.mark.skip\ndef test_a(): b()", "skipped-test"),
    ("test_a.py", "class A:\n    def test_a(self):\n        pass", "empty-test"),
    ("a.js", "throw new Error('Not implemented');", "stub"),
    ("a.js", "export function save(user) {}", "stub"),
    ("a.ts", "const save = (user: User) => {\n};", "stub"),
    ("a.rs", "pub fn save() {}", "stub"),
    ("a.go", "package a\nfunc Save(user User) {}", "stub"),
    ("A.java", "class A { static void save(User user) {} }", "stub"),
    ("a.py", "def a(b):\n    return None  # simplified", "stub"),
    ("a.py", "# XXX: wrong for 0", "placeholder"),
    ("a.js", "// ... rest of the code", "placeholder"),
    ("a.test.js", "it.only('a', b);", "skipped-test"),
    ("a.test.js", "xit('a', () => b());", "skipped-test"),
    ("a.test.js", "test('a', { skip: true }, () => b());", "skipped-test"),
    ("a.test.js", "test('a', () => {});", "empty-test"),
    ("a_test.go", "package a\nfunc TestA(t *testing.T) { t.Skip(\"later\") }", "skipped-test"),
    ("ATest.java", "@Disabled class ATest {}", "skipped-test"),
    ("A.cs", "throw new NotImplementedException();", "stub"),
    ("A.kt", "fun a(): Int = TODO()", "stub"),
    ("a_spec.rb", "  skip \"later\"", "skipped-test"),
    ("a.sql", "select 1 -- TODO", "placeholder"),
    ("a.py", "def a(\n    b,\n) -> int:\n    pass", "stub"),
    ("test_a.py", "class A:\n    def test_a(self):\n        \"\"\"Gives 0.\"\"\"\n", "empty-test"),
    ("a.js", "throw new Error(\n  \"Not implemented\"\n);", "stub"),
    ("a.go", "package a\nfunc a() { panic(\"todo\") }", "stub"),
    ("a.yml", "<<<<<<< HEAD", "conflict-markers"),
];

const INNOCENT: &[(&str, &str)] = &[
    ("a.rs", "let rest = todos.iter().skip(1); // the todo list, MASTODON and TODOS"),
    (
        "a.rs",
        "let marker = \"todo!() // TODO\";\n#[test]\nfn a() {\n    assert!(b());\n}\nfn empty() {}",
    ),
    ("a.go", "run(context.TODO())"),
    ("a.js", "const Status = {\n  TODO: 'todo',\n};\nif (s === Status.TODO) model.fit('x');"),
    (
        "a.js",
        "input.placeholder = 'XXX-XXX'; // as in 555-XXX-XXXX\nget('https://a.example/TODO');",
    ),
    ("a.test.js", "test('a', () => {\n  assert(run(() => {}));\n});\nconst stub = { skip: true };"),
    ("a.py", "class A:\n    @abstractmethod\n    def a(self):\n        raise NotImplementedError"),
    (
        "a.py",
        "class A(Protocol):\n    def a(self): ...\ntry:\n    b()\nexcept NotImplementedError:\n    pass",
    ),
    ("a.py", "@click.group()\ndef cli():\n    pass"),
    ("a.rs", "it.skip(1).count() + t.skip(1)"),
    ("a.js", "this.skip(1); fit(\"linear\");"),
    ("A.java", "@Ignore int x;"),
    ("a.py", "abort(501, \"Not Implemented\")  # the rest of the code assumes UTC"),
    ("test_a.py", "def test_a():\n    \"\"\"Gives 0.\"\"\"\n    assert a() == 0"),
    ("a.py", "# Masks it, as in 555 XXX 123."),
    ("a.py", "class Shape:\n    def area(self):\n        raise NotImplementedError"),
    ("b.py", "class Circle(Shape):\n    def area(self):\n        return self.r"),
    ("test_a.py", "def unreachable():\n    raise NotImplementedError"),
    ("a.js", "const noop = () => {};\nlet handler = () => {};"),
    ("a.go", "package a\nvar Err = errors.New(\"not implemented\")\nfunc (T) Close(b int) {}"),
    ("a.md", "<!-- TODO: say more -->"),
];

#[test]
fn each_fault_is_found_and_nothing_else() {
    let sandbox = project();
    let mut expected = Vec::new();
    for (nth, (name, text, rule)) in FAULTS.iter().enumerate() {
        sandbox.write(&format!("bad/{nth:02}/{name}"), text);
        expected.push(format!("{rule} bad/{nth:02}/{name}"));
    }
    for (nth, (name, text)) in INNOCENT.iter().enumerate() {
        sandbox.write(&format!("good/{nth}/{name}"), text);
    }
    let found = findings(&gate(&sandbox, "--tier T1", "block"));
    assert_eq!(found.iter().map(|it| it.split(':').next().unwrap()).collect::<Vec<_>>(), expected);
}

#[test]
fn a_suppression_needs_a_reason_and_stays_in_sight() {
    let sandbox = project();
    for bare in ["gate-allow", "gate-allow:", "gate-allow: x */"] {
        sandbox.write("a.rs", format!("todo!(); // {bare}\n"));
        gate(&sandbox, "", "block").says("needs a reason");
    }
    sandbox.write("a.rs", "// gate-allow: the vendor has no API yet\ntodo!();\n");
    gate(&sandbox, "", "warn").says("allowed: the vendor has no API yet");
    sandbox.write("a.rs", "todo!(); // gate-allow: only this one\ntodo!();\n");
    gate(&sandbox, "", "block");
}

#[test]
fn a_flood_of_findings_is_cut_short() {
    let sandbox = project();
    sandbox.write("a.rs", "todo!();\n".repeat(500));
    sandbox.run("gate").exits(1).says("and 450 more in T1").says("500 findings");
}

#[test]
fn a_function_that_unittest_passes_over_is_a_skipped_test() {
    let sandbox = super::project_with("test = \"python3 -m unittest discover\"");
    sandbox.write("test_a.py", "def test_a():\n    assert a() == 2\n");
    gate(&sandbox, "--tier T1", "block").says("`unittest` does not run");
}

#[test]
fn a_skip_with_a_condition_only_warns() {
    let sandbox = project();
    sandbox
        .write("test_a.py", "@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_a(): assert a()\n");
    sandbox.write("a_spec.rb", "skip 'needs fork' if windows?\n");
    let expected = ["skipped-test a_spec.rb:1", "skipped-test test_a.py:1"];
    assert_eq!(findings(&gate(&sandbox, "", "warn")), expected);
}

#[test]
fn an_old_placeholder_may_be_reformatted_or_moved() {
    let sandbox = project();
    sandbox.write("a.py", "x = f('a')  # FIXME: wrong for an empty list of names\n# TODO: go\n");
    sandbox.commit(".");
    sandbox.write("a.py", "# FIXME: wrong for an empty list\n# of names\nx = f(\"a\")\n");
    sandbox.write("b.py", "y = 1\nz = 2\n# TODO: go\n");
    gate(&sandbox, "", "pass");
    sandbox.write("c.py", "# TODO: go\n");
    gate(&sandbox, "", "block");
}
