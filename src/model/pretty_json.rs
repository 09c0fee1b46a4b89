//! Indented JSON in the layout that Prettier leaves unchanged.

use serde_json::Value;

const LINE_WIDTH: usize = 80;
const INDENT: &str = "  ";

/// Each key is on a line of its own. A list of plain values stays on one line if it fits.
pub(super) fn pretty(value: &Value) -> String {
    lay_out(value, "", LINE_WIDTH)
}

/// `room` is the number of columns left on the value's first line.
fn lay_out(value: &Value, indent: &str, room: usize) -> String {
    let (brackets, members): ([char; 2], Vec<(String, &Value)>) = match value {
        Value::Object(map) if !map.is_empty() => {
            let key = |key: &str| format!("{}: ", Value::from(key));
            (['{', '}'], map.iter().map(|(name, value)| (key(name), value)).collect())
        }
        Value::Array(values)
            if on_one_line(value).is_none_or(|line| line.chars().count() > room) =>
        {
            (['[', ']'], values.iter().map(|value| (String::new(), value)).collect())
        }
        _ => return on_one_line(value).unwrap_or_default(),
    };
    let inner = format!("{indent}{INDENT}");
    let mut lines = Vec::new();
    for (index, (key, value)) in members.iter().enumerate() {
        let comma = usize::from(index + 1 < members.len());
        let room = LINE_WIDTH.saturating_sub(inner.len() + key.chars().count() + comma);
        lines.push(format!("{inner}{key}{}", lay_out(value, &inner, room)));
    }
    format!("{}\n{}\n{indent}{}", brackets[0], lines.join(",\n"), brackets[1])
}

/// `None` if the value holds an object with keys.
fn on_one_line(value: &Value) -> Option<String> {
    match value {
        Value::Object(map) if !map.is_empty() => None,
        Value::Array(values) => {
            let parts: Option<Vec<_>> = values.iter().map(on_one_line).collect();
            Some(format!("[{}]", parts?.join(", ")))
        }
        _ => Some(value.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_a_short_list_of_plain_values_stays_on_its_line() {
        let long = "x".repeat(70);
        let value = json!({ "a": ["b", 1], "c": [{ "d": {} }], "e": [long, "f"] });
        let expected = format!(
            "{{\n  \"a\": [\"b\", 1],\n  \"c\": [\n    {{\n      \"d\": {{}}\n    }}\n  ],\n  \"e\": [\n    \"{long}\",\n    \"f\"\n  ]\n}}"
        );
        assert_eq!(super::pretty(&value), expected);
    }
}
