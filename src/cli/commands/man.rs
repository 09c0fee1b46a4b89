//! `man`: one page for every command.

use roff::{Roff, bold, roman};

use crate::base::error::Result;
use crate::cli::reference::{EXIT_STATUS, Page, Reference};
use crate::cli::{Context, Exit};

/// Print the manual page
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  skillfoundry man > skillfoundry.1")]
pub(crate) struct Args {}

#[expect(clippy::unnecessary_wraps, reason = "every command has this signature")]
pub(crate) fn run(_: Args, context: &Context) -> Result<Exit> {
    let Reference { program, groups } = (context.reference)();
    let release = concat!("skillfoundry ", env!("CARGO_PKG_VERSION"));
    let mut roff = Roff::new();
    // The date stays empty, so that the page depends on the release alone.
    roff.control("TH", ["SKILLFOUNDRY", "1", "\"\"", release]);
    // Hyphens and stretched lines would garble option names.
    roff.control("nh", []).control("ad", ["l"]);
    roff.control("SH", ["NAME"]).text([roman(format!("{} - {}", program.name, program.about))]);
    roff.control("SH", ["SYNOPSIS"]).text([bold(&program.usage)]);
    roff.control("SH", ["OPTIONS"]);
    definitions(&mut roff, &program.arguments);
    for (heading, pages) in groups {
        roff.control("SH", [heading.to_uppercase().as_str()]);
        for page in &pages {
            command(&mut roff, page);
        }
    }
    roff.control("SH", ["EXIT STATUS"]).text([roman(EXIT_STATUS)]);
    context.ui.bytes(roff.render().as_bytes());
    Ok(Exit::Done)
}

fn command(roff: &mut Roff, page: &Page) {
    roff.control("SS", [page.name.as_str()]);
    for paragraph in page.about.split("\n\n") {
        roff.text([roman(paragraph)]).control("PP", []);
    }
    roff.text([bold(&page.usage)]);
    definitions(roff, &page.arguments);
    roff.control("PP", []).control("nf", []).text([roman(&page.examples)]).control("fi", []);
}

fn definitions(roff: &mut Roff, arguments: &[(String, String)]) {
    for (spelling, meaning) in arguments {
        roff.control("TP", []).text([bold(spelling)]).text([roman(meaning)]);
    }
}
