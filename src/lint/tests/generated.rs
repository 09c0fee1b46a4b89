//! The committed schemas and the rule reference are what the code gives.

use crate::lint::output::reference;
use crate::lint::schemas;
use crate::model::platforms::Platforms;

use crate::support::generated::assert_current;

#[test]
fn the_schemas_are_current() {
    let agent = schemas::agent(&Platforms::embedded());
    for (name, schema) in
        [("manifest", schemas::manifest()), ("skill", schemas::skill()), ("agent", agent)]
    {
        assert_current(&format!("schemas/{name}.schema.json"), &format!("{schema:#}\n"));
    }
}

#[test]
fn the_rule_reference_is_current() {
    const MARK: &str = "<!-- The rest is generated from the rules. -->\n";
    let page = include_str!("../../../docs/lint.md").replace("\r\n", "\n");
    let (written, _) = page.split_once(MARK).unwrap();
    assert_current(
        "docs/lint.md",
        &format!("{written}{MARK}{}", reference::all(&Platforms::embedded())),
    );
}
