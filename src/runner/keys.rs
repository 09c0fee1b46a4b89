//! The hosts' credentials, which neither model-written code nor a log may see.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::model::platforms::Platforms;
use crate::scan::secrets;
use crate::sys::env::Env;

/// A shorter value is a stand-in for a local server, and would match ordinary words.
const MIN_SECRET_LENGTH: usize = 8;

#[derive(Clone)]
pub(crate) struct Keys {
    names: BTreeSet<String>,
    /// Those of them that are set.
    in_use: Vec<String>,
    /// The longest first, since one may contain another.
    values: Vec<String>,
}

impl Keys {
    /// Every host's key variables, and any other `*_API_KEY`, which a custom provider may use.
    /// Those in `keep` stay visible to commands, and are still redacted.
    pub(crate) fn new(env: &Env, platforms: &Platforms, keep: &[String]) -> Self {
        let hosts = platforms.all().iter().filter_map(|platform| platform.headless.as_ref());
        let known = hosts.flat_map(|host| &host.keys).map(String::as_str);
        let similar = env.names().filter(|name| name.ends_with("_API_KEY"));
        // The names go into shell scripts and lists, unquoted.
        let is_plain = |name: &&str| {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && !name.starts_with(|c: char| c.is_ascii_digit())
        };
        let mut names: BTreeSet<String> =
            known.chain(similar).filter(is_plain).map(String::from).collect();
        let mut values: Vec<String> =
            names.iter().filter_map(|name| env.var(name)).map(String::from).collect();
        values.retain(|value| value.len() >= MIN_SECRET_LENGTH);
        values.sort_by_key(|value| Reverse(value.len()));
        names.retain(|name| !keep.contains(name));
        let in_use = names.iter().filter(|name| env.var(name).is_some()).cloned().collect();
        Self { names, in_use, values }
    }

    /// The variables to hide.
    pub(crate) fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }

    pub(crate) fn names_in_use(&self) -> &[String] {
        &self.in_use
    }

    /// The text without these keys' values, or any other secret of a known form.
    pub(crate) fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for value in &self.values {
            text = text.replace(value, "[redacted]");
        }
        secrets::redact(&text).into_owned()
    }
}
