//! The driver: one session of a host's own CLI, from a prompt to a reply.
//!
//! All that differs between hosts is data, in the `[headless]` tables of `platforms/`.

mod failure;
mod launch;
mod session;
mod stream;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::Serialize;

use super::keys::Keys;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::manifest::forge::ForgeConfig;
pub(crate) use crate::model::headless::FailureKind;
use crate::model::headless::Headless;
use crate::model::platform::Platform;
use crate::model::platforms::Platforms;
use crate::sys::env::Env;
pub(crate) use failure::Failure;
pub(crate) use launch::{Access, Request};
pub(crate) use session::Session;
pub(crate) use stream::Signal;

/// An installed host that can run without a person.
#[derive(Clone)]
pub(crate) struct Host {
    pub platform: Platform,
    /// The model that the user chose for it.
    pub model: Option<String>,
    /// Whether the model's commands run in the host's sandbox. If not, only listed ones may run.
    pub is_sandboxed: bool,
    /// Whether the project has changed how it is started.
    pub is_overridden: bool,
    headless: Headless,
    program: PathBuf,
    keys: Keys,
}

/// What is known of a host's credentials without calling a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SignIn {
    Found,
    /// The host cannot be asked, and may keep them in a keychain. Its first request will tell.
    Unknown,
    Missing,
}

impl Host {
    /// `name` is `HOST` or `HOST:MODEL`. `model` is for a name that gives none.
    pub(crate) fn find(
        env: &Env,
        platforms: &Platforms,
        config: &ForgeConfig,
        name: &str,
        model: Option<&str>,
    ) -> Result<Self> {
        let (id, model) = name.split_once(':').map_or((name, model), |(id, own)| (id, Some(own)));
        let platform = platforms.get(id)?;
        let Some(headless) = platform.headless.clone() else {
            let able = platforms.all().iter().filter(|other| other.headless.is_some());
            let able: Vec<&str> = able.map(|other| other.id.as_str()).collect();
            return Err(Error::new(format!("{} cannot be run unattended", platform.name))
                .hint(format!("choose from {}", text::short_list(&able, 12))));
        };
        if let Some(model) = model.filter(|it| it.trim().is_empty() || it.starts_with('-')) {
            return Err(Error::new(format!("`{model}` is not the name of a model")));
        }
        let Some(program) = env.find_program(&headless.program) else {
            let message = format!(
                "{} is not installed: `{}` is not on `PATH`",
                platform.name, headless.program
            );
            return Err(Error::new(message).hint("install it, or choose another with `--host`"));
        };
        // A project's override could name any program to probe with, and nothing is agreed yet.
        let embedded = Platforms::embedded();
        let built_in = embedded.get(&platform.id).ok().and_then(|it| it.headless.as_ref());
        let is_sandboxed = headless.sandbox.as_ref().is_some_and(|sandbox| {
            sandbox.is_required
                || (config.sandbox && built_in.is_some_and(|it| sandbox_works(env, it)))
        });
        Ok(Self {
            platform: platform.clone(),
            model: model.map(String::from),
            is_sandboxed,
            is_overridden: built_in != Some(&headless),
            headless,
            program,
            keys: Keys::new(env, platforms, &config.keep_env),
        })
    }

    pub(crate) fn id(&self) -> &str {
        &self.platform.id
    }

    /// `HOST` or `HOST:MODEL`.
    pub(crate) fn label(&self) -> String {
        match &self.model {
            Some(model) => format!("{}:{model}", self.id()),
            None => self.id().to_owned(),
        }
    }

    /// Whether each session makes the host trust its folder. No trust is ever saved.
    pub(crate) fn trusts_folder(&self) -> bool {
        self.headless.trusts_folder
    }

    /// Whether allowing a command lets the model run its program with any arguments.
    pub(crate) fn allows_whole_programs(&self) -> bool {
        self.headless.allow.args.iter().any(|arg| arg.contains("{program}"))
    }

    /// Calls no model, and runs nothing that a project's override names.
    pub(crate) fn sign_in(&self, env: &Env) -> SignIn {
        let signs = &self.headless.sign_in;
        let has_variable =
            self.headless.keys.iter().chain(&signs.variables).any(|name| env.var(name).is_some());
        let has_file = env.home().is_ok_and(|home| {
            signs.files.iter().any(|file| home.join(file.trim_start_matches("~/")).exists())
        });
        if has_variable || has_file {
            return SignIn::Found;
        }
        let embedded = Platforms::embedded();
        let built_in = embedded.get(self.id()).ok().and_then(|it| it.headless.as_ref());
        match built_in {
            // Further arguments may choose a local model, which needs no sign-in.
            Some(built_in)
                if !built_in.sign_in.check.is_empty()
                    && built_in.program == self.headless.program
                    && self.headless.extra_args.is_empty() =>
            {
                if succeeds(env, &built_in.program, &built_in.sign_in.check) {
                    SignIn::Found
                } else {
                    SignIn::Missing
                }
            }
            _ => SignIn::Unknown,
        }
    }

    /// The error for a host whose credentials are missing or were refused.
    pub(crate) fn sign_in_error(&self) -> Error {
        let error = Error::new(format!("{} is not signed in", self.platform.name));
        match self.headless.sign_in.hint.as_str() {
            "" => error,
            hint => error.hint(hint),
        }
    }

    /// Refuses a cap that this host's sessions with `model` could pass unseen.
    pub(crate) fn require_measurable(
        &self,
        config: &ForgeConfig,
        model: Option<&str>,
    ) -> Result<()> {
        let name = &self.platform.name;
        let reports_tokens = self.headless.events.iter().any(|rule| rule.tokens.is_some());
        if config.max_tokens.or(config.monthly_tokens).is_some() && !reports_tokens {
            return Err(Error::new(format!("a token cap cannot be measured: {name} reports none"))
                .hint("remove the cap, or choose another host"));
        }
        let is_priced = reports_tokens && config.price(self.id(), model).is_some();
        if config.max_cost.or(config.monthly_cost).is_some()
            && !self.headless.reports_cost
            && !is_priced
        {
            let key = model.unwrap_or(self.id());
            return Err(Error::new(format!(
                "a cost cap cannot be measured: {name} reports no cost, and `{key}` has no price"
            ))
            .hint(format!(
                "add `\"{key}\" = {{ input = 1.25, output = 10 }}`, in dollars for a million tokens, under `[forge.prices]` in skillfoundry.toml; or cap tokens with `--max-tokens`"
            )));
        }
        Ok(())
    }

    /// Whether it reports tokens while a session runs, so that a cap can end the session.
    pub(crate) fn reports_usage_live(&self) -> bool {
        let mut rules = self.headless.events.iter().filter_map(|rule| rule.tokens.as_ref());
        rules.any(|rule| !rule.is_total)
    }
}

fn sandbox_works(env: &Env, headless: &Headless) -> bool {
    let needs = headless.sandbox.as_ref().and_then(|it| it.needs.get(std::env::consts::OS));
    needs.is_some_and(|commands| {
        let mut probes = commands.iter().filter_map(|words| words.split_first());
        probes.all(|(program, args)| succeeds(env, program, args))
    })
}

fn succeeds(env: &Env, program: &str, args: &[String]) -> bool {
    env.find_program(program).is_some_and(|program| {
        let mut command = Command::new(program);
        command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.status().is_ok_and(|status| status.success())
    })
}
