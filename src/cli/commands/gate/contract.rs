//! `skillfoundry gate --contract`.

use crate::base::embedded;
use crate::base::error::{Error, Result};
use crate::base::text::printable;
use crate::cli::gate_report;
use crate::cli::{Context, Exit};
use crate::model::name::Name;
use crate::sys::files;
use crate::workflow::contract;
use crate::workflow::gate::Verdict;
use crate::workflow::project::Project;

pub fn run(agent: &str, context: &Context) -> Result<Exit> {
    let text = contract_text(agent, context)?;
    let checked = contract::check(agent, &text, &gate_report::read_stdin("the agent's result")?)?;
    let next = match checked.verdict {
        Verdict::Block => "send these problems back to the agent, and check its new result",
        _ => "",
    };
    gate_report::show(context.ui, &checked, next, || {
        let problems: String =
            checked.problems.iter().map(|problem| format!("{}\n", printable(problem))).collect();
        format!("{problems}{}: {}\n", gate_report::verdict(checked.verdict), checked.message)
    });
    Ok(Exit::findings_if(checked.verdict == Verdict::Block))
}

fn contract_text(agent: &str, context: &Context) -> Result<String> {
    let name = Name::new(agent)?;
    let root = Project::find(&context.env).root;
    let own = files::resolve_inside(&root, &root.join(format!(".skillfoundry/agents/{name}.md")))?;
    let bundled = || embedded::text(&format!("agents/{name}.md")).map(String::from);
    files::read_text(&own)?.or_else(bundled).ok_or_else(|| {
        let known = embedded::folder("agents").filter_map(|(file, _)| file.strip_suffix(".md"));
        Error::new(format!("there is no agent `{name}`")).suggest(agent, known)
    })
}
