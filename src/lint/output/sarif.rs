//! SARIF 2.1.0, for code scanning.

use serde_json::{Value, json};

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::lint::rule::{Level, Rule};
use crate::lint::{Report, Reported, rules};

pub(crate) fn render(report: &Report, prefix: &str) -> String {
    let rules: Vec<Value> = rules::all().map(rule).collect();
    let of_reported = |it: &Reported| {
        let rule_index = rules::all().position(|rule| rule.name == it.diagnostic.rule);
        result(&it.diagnostic, super::end_of(it), rule_index, prefix)
    };
    log(&rules, &report.diagnostics.iter().map(of_reported).collect::<Vec<_>>())
}

pub(crate) fn log(rules: &[Value], results: &[Value]) -> String {
    let driver =
        json!({ "name": "skillfoundry", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results }],
    });
    format!("{log:#}\n")
}

fn rule(rule: &Rule) -> Value {
    let level = match rule.level {
        Level::Error | Level::Unusable | Level::HostsOnly => "error",
        Level::Warning | Level::Off => "warning",
    };
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.name.replace('-', " ") },
        "fullDescription": { "text": rule.reason },
        "help": { "text": format!("{} {}", rule.reason, rule.remedy) },
        "defaultConfiguration": { "level": level },
    })
}

/// `end` is the line and the column just past the marked text.
pub(crate) fn result(
    diagnostic: &Diagnostic,
    end: (usize, usize),
    rule_index: Option<usize>,
    prefix: &str,
) -> Value {
    let hint = diagnostic.hint.as_ref().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
    // Braces mark arguments in a message, and brackets links.
    let text = format!("{}{hint}", diagnostic.message)
        .replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "\\](");
    let (end_line, end_column) = end;
    json!({
        "ruleId": diagnostic.rule,
        "ruleIndex": rule_index,
        "level": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
        "message": { "text": text },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(&super::from_root(prefix, &diagnostic.path)) },
            "region": {
                "startLine": diagnostic.line,
                "startColumn": diagnostic.column,
                "endLine": end_line,
                "endColumn": end_column,
            },
        } }],
    })
}

fn uri(path: &str) -> String {
    let is_absolute = std::path::Path::new(path).is_absolute();
    let escape = |byte: u8| match byte {
        b'\\' if cfg!(windows) => "/".to_owned(),
        b':' if is_absolute => ":".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let escaped: String = path.bytes().map(escape).collect();
    if is_absolute { format!("file:///{}", escaped.trim_start_matches('/')) } else { escaped }
}
