//! A skill's test cases, in the formats that authors already use. Unknown keys are other tools'.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::name::Name;
use crate::base::error::{Error, Result};
use crate::base::text;

/// These three are below a skill's folder.
pub(crate) const FOLDER: &str = "evals";
pub(crate) const TRIGGERS_FILE: &str = "evals/eval_queries.json";
pub(crate) const OUTPUTS_FILE: &str = "evals/evals.json";

/// A request that should, or should not, make a host load the skill.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct TriggerCase {
    pub query: String,
    pub should_trigger: bool,
    /// `model` if no person decided `should_trigger`.
    pub labelled_by: Option<String>,
}

/// A task, and how to tell whether it was done well.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct OutputCase {
    pub id: String,
    pub prompt: String,
    /// Input files or folders, below the skill's folder.
    pub files: Vec<String>,
    /// Shell commands that must succeed afterwards.
    pub commands: Vec<String>,
    /// Statements that a judge must find true.
    pub claims: Vec<String>,
}

#[derive(Deserialize)]
struct OutputsFile {
    evals: Vec<WrittenCase>,
}

#[derive(Deserialize)]
struct WrittenCase {
    #[serde(default)]
    id: Value,
    prompt: String,
    expected_output: Option<String>,
    files: Option<Vec<String>>,
    assertions: Option<Vec<Value>>,
    expectations: Option<Vec<Value>>,
}

pub(crate) fn parse_triggers(json: &str) -> Result<Vec<TriggerCase>> {
    let example = r#"[{"query": "Deploy it", "should_trigger": true}]"#;
    let cases: Vec<TriggerCase> = parse(json, example)?;
    match cases.iter().position(|case| case.query.trim().is_empty()) {
        Some(index) => Err(Error::new(format!("case {} has an empty `query`", index + 1))),
        None => Ok(cases),
    }
}

pub(crate) fn parse_outputs(json: &str) -> Result<Vec<OutputCase>> {
    let example = r#"{"evals": [{"prompt": "Deploy it", "assertions": ["It names the URL"]}]}"#;
    let is_bare_list = text::without_bom(json).trim_start().starts_with('[');
    let cases: Vec<WrittenCase> = if is_bare_list {
        parse(json, example)?
    } else {
        parse::<OutputsFile>(json, example)?.evals
    };
    cases.into_iter().zip(1..).map(|(case, number)| case.into_case(number)).collect()
}

/// The first file of trigger cases of a new skill.
pub(crate) fn starter(name: &Name) -> String {
    let cases = json!([
        {
            "query": name.as_str().replace('-', " "),
            "should_trigger": true,
            "note": "Replace this with ten requests that need the skill, as people type them.",
        },
        {
            "query": "What time is it in Lisbon?",
            "should_trigger": false,
            "note": "Replace this with near misses, which share its words and need something else.",
        },
    ]);
    format!("{cases:#}\n")
}

impl WrittenCase {
    fn into_case(self, number: usize) -> Result<OutputCase> {
        let id = match self.id {
            Value::Null => number.to_string(),
            Value::String(id) => id,
            other => other.to_string(),
        };
        let mut commands = Vec::new();
        let mut claims = Vec::new();
        for assertion in self.assertions.into_iter().chain(self.expectations).flatten() {
            match (assertion["command"].as_str(), assertion.as_str()) {
                (Some(command), _) => commands.push(command.to_owned()),
                (None, Some(claim)) => claims.push(claim.to_owned()),
                // Other tools' objects have no fixed keys, so the judge reads the whole of one.
                (None, None) => claims.push(assertion.to_string()),
            }
        }
        if commands.is_empty() && claims.is_empty() {
            claims.extend(self.expected_output);
        }
        let checks = || commands.iter().chain(&claims);
        if self.prompt.trim().is_empty() {
            return Err(Error::new(format!("case {id} has an empty `prompt`")));
        }
        if checks().next().is_none() || checks().any(|check| check.trim().is_empty()) {
            return Err(Error::new(format!("case {id} has no check, or an empty one"))
                .hint("give it `assertions`, or an `expected_output`"));
        }
        let files = self.files.unwrap_or_default();
        Ok(OutputCase { id, prompt: self.prompt, files, commands, claims })
    }
}

fn parse<T: DeserializeOwned>(json: &str, example: &str) -> Result<T> {
    let json = text::without_bom(json);
    serde_json::from_str(json).map_err(|error| {
        let line = json.lines().nth(error.line().saturating_sub(1)).unwrap_or_default().trim();
        let message = if json.trim().is_empty() {
            "the file is empty".to_owned()
        } else if line.starts_with("//") || line.starts_with("/*") {
            format!("line {} is a comment, which JSON does not allow", error.line())
        } else if line.starts_with("```") {
            format!("line {} is a Markdown fence, which JSON does not allow", error.line())
        } else {
            error.to_string()
        };
        Error::new(message).hint(format!("the form is `{example}`"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_check_is_read() {
        let cases = parse_outputs(
            r#"{"skill_name": "s", "evals": [
                {"id": 7, "prompt": "p", "expected_output": "a chart", "files": null},
                {"id": "b", "prompt": "p", "expected_output": "x", "assertions": [{"command": "make"}]},
                {"prompt": "p", "expectations": ["is short", {"text": "is kind"}]}
            ]}"#,
        )
        .unwrap();
        let shown: Vec<String> = cases
            .iter()
            .map(|it| format!("{} {:?} {}", it.id, it.commands, it.claims.join("|")))
            .collect();
        assert_eq!(
            shown,
            ["7 [] a chart", r#"b ["make"] "#, r#"3 [] is short|{"text":"is kind"}"#]
        );
    }

    #[test]
    fn the_cases_may_be_a_bare_list() {
        let cases = parse_outputs(r#" [{"prompt": "p", "assertions": ["is short"]}]"#).unwrap();
        assert_eq!(cases[0].claims, ["is short"]);
    }

    #[test]
    fn a_case_that_could_not_fail_is_refused() {
        for case in [r#"{"prompt": "p"}"#, r#"{"prompt": "p", "assertions": [{"command": " "}]}"#] {
            let error = parse_outputs(&format!(r#"{{"evals": [{case}]}}"#)).unwrap_err();
            assert!(error.message.contains("case 1 has no check"), "{error}");
        }
    }

    #[test]
    fn what_is_not_json_is_named() {
        for (json, cause) in [
            (" \n", "the file is empty"),
            ("[\n  // none yet\n]", "line 2 is a comment"),
            ("```json\n[]\n```", "line 1 is a Markdown fence"),
        ] {
            let error = parse_triggers(json).unwrap_err();
            assert!(error.message.starts_with(cause), "{error}");
        }
    }

    #[test]
    fn the_starter_parses_with_a_byte_order_mark_too() {
        let json = format!("\u{feff}{}", starter(&Name::new("deploy-staging").unwrap()));
        assert_eq!(parse_triggers(&json).unwrap()[0].query, "deploy staging");
    }
}
