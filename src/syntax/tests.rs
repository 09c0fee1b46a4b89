//! What the analyses make of small pieces of each language.

use super::SkipKind::{Always, Conditional, ExpectedFailure, Focus};
use super::Strength::{CannotFail, Empty, NoAssertion, Presence, Real};
use super::*;

fn review(path: &str, text: &str, is_test_file: bool) -> Review {
    Source::parse(path, text).unwrap().review(is_test_file)
}

/// A test file whose only test has this body.
fn test_with(path: &str, body: &str) -> Review {
    let text = match path {
        "a.py" => format!("def test_a():\n    {}\n", body.replace('\n', "\n    ")),
        "a.ts" => format!("test('a', async t => {{ {body} }});"),
        "a.rs" => format!("#[test]\nfn a() {{ {body} }}"),
        "a.go" => format!("package a\nfunc TestA(t *testing.T) {{\n{body}\n}}"),
        _ => format!("class A {{ @Test void a() {{ {body} }} }}"),
    };
    review(path, &text, true)
}

#[test]
fn assertions_are_weighed() {
    for (path, body, expected) in [
        ("a.py", "\"\"\"Adds.\"\"\"\npass", Empty),
        ("a.py", "f(1)", NoAssertion),
        ("a.py", "f(1)\nassert 1 == 1, name", CannotFail),
        ("a.py", "assert f(1) == 2 or True", CannotFail),
        ("a.py", "self.assertEqual(1, 1)", CannotFail),
        ("a.py", "try:\n    assert f()\nexcept Exception:\n    pass", CannotFail),
        ("a.py", "with contextlib.suppress(AssertionError):\n    assert f()", CannotFail),
        ("a.py", "return\nassert f()", CannotFail),
        ("a.py", "if False:\n    assert f()", CannotFail),
        ("a.py", "assert (f() == 1, 'why')", CannotFail),
        ("a.py", "def later():\n    assert f()", CannotFail),
        ("a.py", "def later():\n    assert f()\nrun(later)", Real),
        ("a.py", "if r != 2:\n    return\nassert r == 2", CannotFail),
        ("a.py", "if WINDOWS:\n    return\nassert r == 2", Real),
        ("a.ts", "if (r !== 2) return; assert.equal(r, 2);", CannotFail),
        ("a.ts", "[].forEach(() => assert.equal(r, 2));", CannotFail),
        ("a.py", "assert f(1) is not None", Presence),
        ("a.py", "assert f(1) == f(1)", Presence),
        ("a.py", "try:\n    f()\n    assert False\nexcept ValueError:\n    pass", Real),
        ("a.py", "with pytest.raises(ValueError):\n    f()", Real),
        ("a.py", "check_sum(1, 2)", Real),
        ("a.py", "mock.assert_called_once()", Real),
        ("a.ts", "", Empty),
        ("a.ts", "f(); t.pass();", NoAssertion),
        ("a.ts", "expect(true).toBe(true);", CannotFail),
        ("a.ts", "expect(f() === 1);", CannotFail),
        ("a.ts", "expect(f()).toBeTruthy;", CannotFail),
        ("a.ts", "try { expect(f()).toBe(1); } catch {}", CannotFail),
        ("a.ts", "expect(f()).toBeDefined();", Presence),
        ("a.ts", "try { f(); } catch (e) { expect(e).toBe(1); }", Real),
        ("a.ts", "await expect(f()).rejects.toThrow();", Real),
        ("a.ts", "expect(f()).to.be.true;", Real),
        ("a.ts", "t.is(f(), 1);", Real),
        ("a.ts", "assert.equal(f(), 1);", Real),
        ("a.rs", "assert!(true);", CannotFail),
        ("a.rs", "let _ = f(); println!(\"x\");", NoAssertion),
        ("a.rs", "f().unwrap();", Presence),
        ("a.rs", "assert_eq!(f(), [1, 2]);", Real),
        ("a.go", "t.Log(F())", NoAssertion),
        ("a.go", "if false {\nt.Fatal()\n}", CannotFail),
        ("a.go", "assert.True(t, true)", CannotFail),
        ("a.go", "if F() != 1 {\nt.Fatal()\n}", Real),
        ("a.go", "roundTrip(t, 1)", Real),
        ("A.java", "assertTrue(true);", CannotFail),
        ("A.java", "try { assertEquals(1, f()); } catch (Throwable e) {}", CannotFail),
        ("A.java", "assertNotNull(f());", Presence),
        ("A.java", "try { assertEquals(1, f()); } catch (IOException e) {}", Real),
        ("A.java", "assertThat(f()).isEqualTo(1);", Real),
    ] {
        assert_eq!(test_with(path, body).tests[0].strength, expected, "{body}");
    }
    for (body, expected) in [
        ("return f().then(r => assert.equal(r, 2)).catch(() => {});", CannotFail),
        ("return f().then(r => assert.equal(r, 2));", Real),
        ("setTimeout(() => assert.equal(r, 2), 9);", CannotFail),
    ] {
        let text = format!("it('a', () => {{ {body} }});");
        assert_eq!(review("a.js", &text, true).tests[0].strength, expected, "{body}");
    }
    let with_helper = "def same(a):\n    assert f(a) == a\ndef test_a():\n    same(1)\n";
    assert_eq!(review("a.py", with_helper, true).tests[0].strength, Real);
}

#[test]
fn a_skip_with_a_condition_is_told_from_one_without() {
    let kinds = |review: Review| review.skips.iter().map(|skip| skip.kind).collect::<Vec<_>>();
    for (path, text, expected) in [
        ("a.py", "@pytest.mark.skip(reason='x')\ndef test_a(): f()", Always),
        ("a.py", "@pytest.mark.skipif(True, reason='x')\ndef test_a(): f()", Always),
        ("a.py", "pytestmark = pytest.mark.skip", Always),
        ("a.py", "@pytest.mark.skipif(\n    WIN, reason='x')\ndef test_a(): f()", Conditional),
        ("a.py", "@pytest.mark.xfail(strict=True)\ndef test_a(): f()", ExpectedFailure),
        ("a.py", "def test_a():\n    if WIN:\n        pytest.skip()", Conditional),
        ("a.ts", "describe.skip.each([1])('a', f);", Always),
        ("a.ts", "it.skipIf(isWindows)('a', f);", Conditional),
        ("a.ts", "test('a', { skip: isWindows }, f);", Conditional),
        ("a.ts", "it.only('a', f);", Focus),
        ("a.ts", "test.fails('a', f);", ExpectedFailure),
        ("a.rs", "#[test]\n#[cfg_attr(miri, ignore)]\nfn a() {}", Conditional),
        ("a.go", "package a\nfunc TestA(t *testing.T) { t.Skip() }", Always),
        ("a.go", "package a\nfunc TestA(t *testing.T) { if short { t.Skip() } }", Conditional),
        ("A.java", "class A { @Disabled @Test void a() {} }", Always),
        ("A.java", "class A { @DisabledOnOs(WINDOWS) @Test void a() {} }", Conditional),
    ] {
        assert_eq!(kinds(review(path, text, true)), [expected], "{text}");
    }
}

#[test]
fn a_test_is_the_same_however_it_is_formatted_or_named() {
    let test = |text| review("a.ts", text, true).tests.remove(0);
    let old = test("it('a', () => { expect(f('x')).toBe(1) })");
    let same = test("it(\"b\", () => {\n  // Why.\n  expect(f(\"x\",)).toBe(1);\n});");
    assert_eq!(old.tokens, same.tokens);
    assert!(test("it('a', () => { expect(f('x')).toBe(1); expect(g()).toBe(2) })").extends(&old));
    assert!(!test("it('a', () => { expect(f('x')).toBe(2) })").extends(&old));
    assert!(!test("it('a', () => { return; expect(f('x')).toBe(1) })").extends(&old));
}

#[test]
fn a_rust_test_that_takes_any_panic_is_inverted() {
    let is_inverted = |attribute: &str| {
        let text = format!("#[test]\n#[{attribute}]\nfn a() {{ assert_eq!(f(), 1); }}");
        review("a.rs", &text, false).tests[0].is_inverted
    };
    assert!(is_inverted("should_panic") && is_inverted("should_panic(expected = \"left\")"));
    assert!(!is_inverted("should_panic(expected = \"overflow\")"));
}

#[test]
fn outlines_have_symbols_and_imports() {
    for (path, text, symbols, imports) in [
        (
            "a.py",
            "import os.path as p\nfrom ..b import c, d as e\nMAX = 1\nclass A:\n    def _m(self):\n        def inner(): ...",
            "+MAX +A -A._m",
            "..b.c ..b.d os.path",
        ),
        (
            "a.ts",
            "import a from './a.js';\nexport * from './b';\nconst c = require('c');\nexport const f = () => 1;\nclass K { m() {} }\nfunction g() {}\nexport { K };",
            "+f +K +K.m -g",
            "./a.js ./b c",
        ),
        (
            "a.rs",
            "mod m;\nuse crate::a::{self, b::C};\npub struct S;\nimpl S { fn f() { m::g(); } }\n#[cfg(test)]\nmod tests { use super::*; fn t() {} }",
            "+S -S.f",
            "crate::a::b::C crate::a::self m::g self::m self::tests::super::*",
        ),
        (
            "a.go",
            "package a\nimport \"x/b\"\ntype T struct{}\nfunc (t *T) m() {}",
            "+T -T.m",
            "x/b",
        ),
        ("A.java", "import a.b.*;\npublic class A { void m() {} }", "+A -A.m", "a.b.*"),
    ] {
        let outline = Source::parse(path, text).unwrap().outline();
        let label = |symbol: &Symbol| {
            let owner = symbol.owner.as_ref().map(|owner| format!("{owner}.")).unwrap_or_default();
            format!("{}{owner}{}", if symbol.public { '+' } else { '-' }, symbol.name)
        };
        assert_eq!(outline.symbols.iter().map(label).collect::<Vec<_>>().join(" "), symbols);
        let paths: Vec<&str> = outline.imports.iter().map(|import| &*import.path).collect();
        assert_eq!(paths.join(" "), imports);
    }
}
