//! The manifest's `[gate]` table.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

/// What `skillfoundry gate` runs. Commands run in the manifest's folder, through the system's shell.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct GateConfig {
    /// T2: type checks and linters.
    pub lint: OneOrMore,
    /// T3: the tests.
    pub test: OneOrMore,
    /// T4: scanners and dependency audits, beside the built-in search for secrets.
    pub security: OneOrMore,
    /// T5: the build.
    pub build: OneOrMore,
    /// T7: checks that the change can be deployed.
    pub deploy: OneOrMore,
    /// Seconds after which one command is ended.
    pub timeout: NonZeroU32,
    /// Tiers that warn where they would block.
    pub warn: Vec<Tier>,
    /// Generated or vendored paths, as in `.gitignore`, that T1 and T6 leave out.
    pub ignore: Vec<String>,
    /// For a test runner that the gate does not know: a regular expression for a line of its
    /// output that shows tests ran. Its first group, if any, is their number.
    pub test_pattern: Option<String>,
    /// For a test runner that the gate does not know: the files, folders or patterns of the JUnit
    /// XML that the tests write.
    #[serde(skip_serializing_if = "OneOrMore::is_empty")]
    pub results: OneOrMore,
}

impl Default for GateConfig {
    fn default() -> Self {
        Self {
            lint: OneOrMore::default(),
            test: OneOrMore::default(),
            security: OneOrMore::default(),
            build: OneOrMore::default(),
            deploy: OneOrMore::default(),
            timeout: const { NonZeroU32::new(600).unwrap() },
            warn: Vec::new(),
            ignore: Vec::new(),
            test_pattern: None,
            results: OneOrMore::default(),
        }
    }
}

impl GateConfig {
    pub(crate) fn commands(&self, tier: Tier) -> &[String] {
        match tier {
            Tier::T2 => &self.lint.0,
            Tier::T3 => &self.test.0,
            Tier::T4 => &self.security.0,
            Tier::T5 => &self.build.0,
            Tier::T7 => &self.deploy.0,
            Tier::T0 | Tier::T1 | Tier::T6 => &[],
        }
    }

    /// `None` for a tier that runs no commands.
    pub(crate) fn commands_mut(&mut self, tier: Tier) -> Option<&mut Vec<String>> {
        match tier {
            Tier::T2 => Some(&mut self.lint.0),
            Tier::T3 => Some(&mut self.test.0),
            Tier::T4 => Some(&mut self.security.0),
            Tier::T5 => Some(&mut self.build.0),
            Tier::T7 => Some(&mut self.deploy.0),
            Tier::T0 | Tier::T1 | Tier::T6 => None,
        }
    }
}

/// One command or path, or a list of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(from = "Written")]
pub(crate) struct OneOrMore(pub Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text, or a list of commands or paths")]
enum Written {
    One(String),
    Many(Vec<String>),
}

impl OneOrMore {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<Written> for OneOrMore {
    fn from(written: Written) -> Self {
        let commands = match written {
            Written::One(command) => vec![command],
            Written::Many(commands) => commands,
        };
        Self(commands.into_iter().filter(|command| !command.trim().is_empty()).collect())
    }
}

/// A stage of the gate.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
pub(crate) enum Tier {
    T0,
    T1,
    T2,
    T3,
    T4,
    T5,
    T6,
    T7,
}

impl Tier {
    pub(crate) const ALL: [Self; 8] =
        [Self::T0, Self::T1, Self::T2, Self::T3, Self::T4, Self::T5, Self::T6, Self::T7];

    /// For a tier that runs commands, this is their key in `[gate]`.
    pub(crate) fn name(self) -> &'static str {
        ["criteria", "stubs", "lint", "test", "security", "build", "scope", "deploy"][self as usize]
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "T{}", *self as u8)
    }
}

impl FromStr for Tier {
    type Err = Error;

    /// Takes `T3`, `t3`, `3` or `test`.
    fn from_str(typed: &str) -> Result<Self> {
        let number = typed.strip_prefix(['T', 't']).unwrap_or(typed).parse::<u8>().ok();
        let found = Self::ALL.into_iter().find(|t| number == Some(*t as u8) || t.name() == typed);
        found.ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::new(format!("`{typed}` is not a tier: use T0 to T7, or one of {names}"))
        })
    }
}
