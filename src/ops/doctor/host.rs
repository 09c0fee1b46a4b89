//! What one host will make of the files that it reads.

use std::path::PathBuf;

use super::Check;
use crate::base::error::Result;
use crate::base::text::short_list;
use crate::engine::{BuiltIn, Workspace};
use crate::kind;
use crate::library::{self, Entry, Layer, Library, folders_read};
use crate::lint::{self, Report, disk};
use crate::model::item::Kind;
use crate::model::name::Name;
use crate::model::platform::Platform;
use crate::model::warning::{Limit, Warning};
use crate::sys::ignores::Patterns;

/// For the named hosts, or the library's.
pub(crate) fn check_hosts(library: &Library, named: &[String]) -> Result<Vec<Check>> {
    // Only one installation's platforms and overrides count.
    let Some(workspace) = library.project.as_ref().or(library.global.as_ref()) else {
        return Ok(Vec::new());
    };
    let hosts =
        if named.is_empty() { library.hosts() } else { workspace.platforms.choose(named)? };
    let warnings = render_warnings(workspace)?;
    let mut checks = Vec::new();
    for platform in hosts {
        let installations = library.project.iter().chain(&library.global);
        let of_installation = |installation| {
            Kind::ALL.map(|kind| folders_read(installation, platform, kind)).concat()
        };
        let folders: Vec<PathBuf> =
            installations.flat_map(of_installation).filter(|it| it.is_dir()).collect();
        let seen = library.entries.iter().filter(|entry| entry.lies_in(&folders)).collect();
        let host = Host { platform, workspace, report: lint(workspace, platform, &folders)?, seen };
        let all = [
            host.loadable(),
            host.dead_files(),
            host.duplicates(library),
            host.built_in_names(),
            host.listing_budget(),
            host.restrictions(&warnings),
        ];
        // With no host named or chosen, as in a library that is not set up, none is missed.
        let is_expected = !named.is_empty() || !workspace.manifest.platforms.is_empty();
        let installed = is_expected.then(|| host.installed());
        let all = installed.into_iter().chain(all).chain(host.trust());
        checks.extend(all.map(|check| Check { platform: Some(platform.id.clone()), ..check }));
    }
    Ok(checks)
}

struct Host<'a> {
    platform: &'a Platform,
    workspace: &'a Workspace,
    report: Report,
    /// The entries that it reads.
    seen: Vec<&'a Entry>,
}

fn lint(workspace: &Workspace, host: &Platform, folders: &[PathBuf]) -> Result<Report> {
    let home = workspace.env.home().ok();
    let request = disk::Request {
        paths: folders,
        cwd: &workspace.env.cwd,
        home: home.as_deref(),
        excluded: Patterns::default(),
        fix: disk::Fix::No,
    };
    // Turning a rule off does not make a host load the file.
    let mut settings = lint::Settings::new(&workspace.platforms, vec![host]);
    settings.obeys_comments = false;
    disk::lint(&request, &settings)
}

/// The warnings that rendering gives for each installed item, with the item's name.
fn render_warnings(workspace: &Workspace) -> Result<Vec<(Name, Warning)>> {
    let renderer = workspace.renderer(&workspace.manifest.platforms)?;
    let mut warnings = Vec::new();
    // A folder is copied as it is, so no host can lose a restriction of it.
    for id in workspace.lock.entries.keys().filter(|id| !id.kind.is_folder()) {
        if let Some(item) = workspace.locked_item(id)?
            && let Ok(rendered) = kind::render(&renderer, &item, &id.name)
        {
            warnings.extend(rendered.warnings.into_iter().map(|it| (id.name.clone(), it)));
        }
    }
    Ok(warnings)
}

impl Host<'_> {
    fn installed(&self) -> Check {
        let id = &self.platform.id;
        let manifest = &self.workspace.manifest;
        let chosen = self.workspace.platforms.choose(&manifest.platforms).unwrap_or_default();
        let is_chosen = chosen.contains(&self.platform);
        let fault = (!is_chosen).then(|| "it is not one of the manifest's `platforms`".to_owned());
        let global = if self.workspace.installation.scope.is_global() { " --global" } else { "" };
        let remedy = format!("run `skillfoundry init{global} --platform {id}`");
        Check::new("installed for", fault, remedy)
    }

    fn loadable(&self) -> Check {
        let fails =
            self.report.diagnostics.iter().filter(|it| it.platforms.contains(&self.platform.id));
        let remedy = "`skillfoundry lint PATH` shows each place, and `--fix` mends many";
        Check::new("rejected files", fails.map(|it| it.diagnostic.to_string()), remedy)
    }

    fn dead_files(&self) -> Check {
        let installation = &self.workspace.installation;
        let mut faults = Vec::new();
        let mut remedies = Vec::new();
        for (place, remedy) in &self.platform.dead_files {
            if installation.scope.is_global() {
                break;
            }
            let Ok(folder) = installation.relabel(place.location()) else { continue };
            let entries =
                std::fs::read_dir(installation.path(&folder)).into_iter().flatten().flatten();
            let is_dead = |name: &String| match place.suffix().strip_prefix('/') {
                Some(inside) => installation.path(&folder).join(name).join(inside).is_file(),
                None => name.ends_with(place.suffix()),
            };
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            let mut names: Vec<String> = names.filter(is_dead).collect();
            names.sort();
            if !names.is_empty() {
                faults.push(format!("it never loads {} in `{folder}`", short_list(&names, 3)));
                remedies.push(remedy.as_str());
            }
        }
        Check::new("dead files", faults, remedies.join("; "))
    }

    fn duplicates(&self, library: &Library) -> Check {
        let fault = |namesakes: &[&Entry]| {
            let [first, second, ..] = namesakes else { return None };
            let outcome = match (first.layer, second.layer) {
                (Layer::Local | Layer::Project, Layer::Global) => {
                    // Where the project's wins or the two are alike, nothing is lost.
                    let text = |entry| library.main_file(entry).map(|blob| blob.digest()).ok();
                    let choice = library::choice_of(self.platform, first.id.kind)?;
                    (text(first) != text(second)).then_some(choice)?
                }
                _ => "one is installed and one hand-written".to_owned(),
            };
            Some(format!("{} is there twice, and {outcome}", first.id))
        };
        let faults = self.seen.chunk_by(|a, b| a.id == b.id).filter_map(fault);
        let remedy = "remove one, or give it another name; `skillfoundry list` shows both";
        Check::new("duplicates", faults, remedy)
    }

    fn built_in_names(&self) -> Check {
        let is_taken = |entry: &&&Entry| {
            let reserved = self.platform.loading(entry.id.kind).map(|loading| &loading.reserved);
            reserved.into_iter().flatten().any(|name| name == entry.id.name.as_str())
        };
        let fault = |entry: &&Entry| format!("it has a built-in named like the {}", entry.id);
        let remedy = "rename it, or install it under another name with `skillfoundry add --as`";
        Check::new("built-in names", self.seen.iter().filter(is_taken).map(fault), remedy)
    }

    fn listing_budget(&self) -> Check {
        let skills = self.platform.skills.as_ref();
        let Some(budget) = skills.and_then(|skills| skills.listing_budget) else {
            let why = "no budget is known for this host".to_owned();
            let remedy = "install only the skills that you use";
            return Check::not_checked("listing budget", why, remedy);
        };
        let spent = self.report.listing.characters;
        let fault = (spent > budget).then(|| {
            format!("listing the skills takes {spent} characters, and it drops descriptions past {budget}")
        });
        Check::new("listing budget", fault, "remove skills, or shorten descriptions")
    }

    /// A limit that this host keeps for no agent is a fact about the host, and fails nothing.
    fn restrictions(&self, warnings: &[(Name, Warning)]) -> Check {
        let mut faults = Vec::new();
        let mut agents = Vec::new();
        let mut caveat = None;
        for (agent, warning) in warnings {
            match warning {
                Warning::Unenforced { host, .. } if host.id != self.platform.id => {}
                Warning::Unenforced { limit: Limit::ToolList { .. }, .. } => {
                    agents.push(agent.as_str());
                    caveat = Some(warning);
                }
                Warning::Unenforced { .. } => faults.push(format!("`{agent}`: {warning}")),
                _ => {}
            }
        }
        let remedy = "do not rely on the limit there, or set this host's own keys under `platforms` in the contract";
        match caveat {
            Some(caveat) if faults.is_empty() => {
                let detail = format!("{}: {caveat}", short_list(&agents, 3));
                Check::warning("restrictions", detail, remedy)
            }
            _ => Check::new("restrictions", faults, remedy),
        }
    }

    fn trust(&self) -> Option<Check> {
        let built_ins = BuiltIn::ALL.into_iter().filter(|it| it.is_on(&self.workspace.manifest));
        let files = built_ins.flat_map(|built_in| built_in.files(self.platform));
        let mut steps: Vec<&str> = Vec::new();
        for step in self.platform.trust.iter().chain(files.filter_map(|file| file.trust.as_ref())) {
            if !steps.iter().any(|known| known.contains(step)) {
                steps.push(step);
            }
        }
        let why = "only the running host knows what you have trusted".to_owned();
        if steps.is_empty() || self.workspace.installation.scope.is_global() {
            return None;
        }
        Some(Check::not_checked("trust", why, steps.join("; ")))
    }
}
