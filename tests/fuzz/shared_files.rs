//! Whatever a user's file holds, adding our part either fails or leaves the rest as it was.

use serde_json::{Value, json};

use super::check;
use crate::form::entry::{self, Editor};
use crate::form::section;

#[test]
fn a_section_is_added_and_removed_without_a_trace() {
    let valid = [
        "# Ours\n\nText.\n\n<!-- skillfoundry:start -->\n\nOne.\n\n<!-- skillfoundry:end -->\n\n\
         <!-- skillfoundry:start style -->\nTwo.\n<!-- skillfoundry:end style -->\nMore.\n",
        "\u{feff}Text.\r\n\r\n```\r\ncode\r\n```\r\n",
    ];
    check(&valid, |file| {
        let Ok(mut sections) = section::read(file) else { return };
        let gap = if sections.is_empty() { section::gap_after(file) } else { "\n" };
        let Ok(added) = section::edit(file, &[("new", Some("New.\n"))].into(), gap) else { return };
        assert!(added.starts_with(file));
        let was_alone = sections.is_empty();
        sections.insert("new".into(), "New.\n".into());
        assert_eq!(section::read(&added).unwrap(), sections);
        let removed = section::edit(&added, &[("new", None)].into(), gap).unwrap();
        // A lone CR at the end joins our line break as a CRLF, and the blank line after it stays.
        if was_alone && !file.ends_with('\r') {
            assert_eq!(removed, file);
        }
        assert_eq!(section::outside(&removed).trim_end(), section::outside(file).trim_end());
    });
}

fn add_and_remove(name: &str, text: &str, pointer: &str, ours: &Value) {
    let mut editor = Editor::new(name, text);
    let Ok(before) = editor.parse() else { return };
    let known = std::slice::from_ref(ours);
    if entry::find(&before, pointer, known) != Ok(None) {
        return;
    }
    let comments = editor.count_comments();
    let created = Vec::from_iter(entry::first_absent(&before, pointer).map(str::to_owned));
    if editor.replace(pointer, None, ours).is_err() {
        return;
    }
    let found = entry::find(&editor.parse().unwrap(), pointer, known).unwrap();
    assert_eq!(found.as_ref(), Some(ours), "{:?}", editor.text());
    if editor.remove(pointer, ours).unwrap() {
        editor.prune(pointer, &created).unwrap();
        // A TOML file with both sorts of line ending comes back with one, in its long strings too.
        let [after, before] =
            [editor.parse().unwrap(), before].map(|it| it.to_string().replace("\\r\\n", "\\n"));
        assert_eq!(after, before, "{:?}", editor.text());
    }
    assert_eq!(editor.count_comments(), comments, "{:?}", editor.text());
}

#[test]
fn an_entry_in_json_leaves_every_value_and_comment() {
    let valid = [
        "{\n  // Mine.\n  \"model\": \"a\", /* b */\n  \"servers\": {\n    \"db\": { \"args\": [1, \"é\"] } // c\n  },\n  \
         \"hooks\": { \"Stop\": [\n    { \"command\": \"x\" },\n  ] }\n}\n",
        "{\"servers\":{\"db\":{}},\"hooks\":{\"Stop\":[]}}",
        "\u{feff}{\r\n\t\"a\": 1\r\n}",
    ];
    check(&valid, |text| {
        add_and_remove("a.json", text, "/servers/ours", &json!({ "command": "ours" }));
        add_and_remove("a.json", text, "/hooks/Stop/-", &json!([{ "command": "ours" }]));
    });
}

#[test]
fn an_entry_in_toml_leaves_every_value_and_comment() {
    let valid = [
        "# Mine.\nmodel = \"a\" # b\n\n[servers.db]\nargs = [\n  1, # c\n]\n\n[[list]]\na = '''\nx\n'''\n# The end.\n",
        "servers = { db = { a = 1 } }\r\nb.c = 2",
        "servers.db.a = 1\n[other]\n",
    ];
    check(&valid, |text| {
        add_and_remove("a.toml", text, "/servers/ours", &json!({ "command": "ours" }));
        add_and_remove("a.toml", text, "/instructions", &json!("Say \"one\"."));
    });
}
