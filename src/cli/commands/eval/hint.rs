//! Printing the ranking that `eval` gives without a host.

use serde_json::json;

use crate::base::text::{count, cut, one_line};
use crate::cli::ui::{Ui, table};
use crate::eval::hint::{self, Hint, Ranked};
use crate::eval::suite::Suite;

pub(super) fn print(ui: Ui, suite: &Suite) {
    let hint = hint::rank_cases(suite);
    if ui.json {
        let faults: Vec<&String> = suite.faults.iter().map(|fault| &fault.message).collect();
        ui.print_json(&json!({
            "hint": true,
            "results": hint.results,
            "competing": hint.competing,
            "faults": faults,
        }));
    } else {
        print_table(ui, suite, &hint);
        if ui.verbose || suite.subjects.len() == 1 {
            print_surprises(ui, &hint);
        }
        for rival in &hint.competing {
            let why = match rival.queries {
                0 => "has a description much like that of".to_owned(),
                taken => format!("ranks first for {} of", count(taken, "request")),
            };
            ui.out(format!("`{}` {why} `{}`: {}", rival.name, rival.skill, rival.description));
        }
    }
    let tasks: usize = suite.subjects.iter().map(|subject| subject.tasks.len()).sum();
    if tasks > 0 {
        ui.status(format!("Not run, as only a host can: {}", count(tasks, "output case")));
    }
    ui.status(
        "This is only a hint: it matches words in names and descriptions, and calls no model",
    );
    ui.hint("low scores are usual, since a model also reads meaning: look at the rivals, and test with `--host`");
}

fn print_table(ui: Ui, suite: &Suite, hint: &Hint) {
    let mut rows = vec![
        ["Skill", "Requests it ranks first for", "Near misses it avoids"].map(String::from).into(),
    ];
    for subject in suite.subjects.iter().filter(|subject| !subject.triggers.is_empty()) {
        let cell = |should_trigger: bool| {
            let own = hint.results.iter().filter(|it| it.skill == subject.name);
            let cases: Vec<_> = own.filter(|it| it.should_trigger == should_trigger).collect();
            format!("{}/{}", cases.iter().filter(|it| is_as_labelled(it)).count(), cases.len())
        };
        rows.push(vec![subject.name.to_string(), cell(true), cell(false)]);
    }
    if rows.len() > 1 {
        ui.raw(&table(&rows));
    }
}

fn print_surprises(ui: Ui, hint: &Hint) {
    for result in hint.results.iter().filter(|result| !is_as_labelled(result)) {
        let query = cut(&one_line(&result.query), 100);
        ui.out(match &result.first {
            Some(first) if result.should_trigger => format!("  \"{query}\" puts `{first}` first"),
            Some(first) => format!("  \"{query}\" is a near miss, and puts `{first}` first"),
            None => format!("  \"{query}\" matches no description"),
        });
    }
}

fn is_as_labelled(result: &Ranked) -> bool {
    (result.triggered > 0) == result.should_trigger
}
