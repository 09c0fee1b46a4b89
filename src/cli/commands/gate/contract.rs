//! `skillfoundry gate --contract`.

use crate::base::error::Result;
use crate::base::text::printable;
use crate::cli::gate_report;
use crate::cli::{Context, Exit};
use crate::library;
use crate::workflow::contract;
use crate::workflow::gate::Verdict;

pub(crate) fn run(agent: &str, context: &Context) -> Result<Exit> {
    let text = library::contract_text(&context.env, agent)?;
    let checked = contract::check(agent, &text, &gate_report::read_stdin("the agent's result")?)?;
    let next = match checked.verdict {
        Verdict::Block => "send these problems back to the agent, and check its new result",
        _ => "",
    };
    gate_report::show(context.ui, &checked, next, || {
        let problems: String =
            checked.problems.iter().map(|problem| printable(problem).into_owned() + "\n").collect();
        format!("{problems}{}: {}\n", gate_report::verdict(checked.verdict), checked.message)
    });
    Ok(Exit::findings_if(checked.verdict == Verdict::Block))
}
