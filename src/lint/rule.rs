//! What a rule is.

use crate::base::error::Result;

/// Finds a rule of any topic by its name. The topics are given it, since the list is made of them.
pub(crate) type Lookup = fn(&str) -> Result<&'static Rule>;

#[derive(Debug)]
pub(crate) struct Rule {
    pub name: &'static str,
    pub level: Level,
    traits: &'static [Trait],
    pub reason: &'static str,
    pub example: &'static str,
    pub remedy: &'static str,
}

/// A finding's severity where no chosen host fails on it. Where one does, it is an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Error,
    /// We cannot install the item: an error, but a warning in an agent file that is one host's own.
    Unusable,
    Warning,
    /// Not reported.
    HostsOnly,
    /// Not reported, unless the manifest or `--spec` asks.
    Off,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trait {
    /// The Agent Skills specification requires it.
    Spec,
    /// `--fix` can mend it.
    Fixable,
    /// It is about how the file is written, so hosts fail on a contract too.
    Syntax,
    /// The file holds a secret that the scanner may not know, so none of it is quoted.
    Secret,
}

/// Rules on one topic.
pub(crate) struct Group {
    #[cfg_attr(not(test), expect(dead_code, reason = "a test generates the reference with it"))]
    pub title: &'static str,
    pub rules: &'static [&'static Rule],
}

impl Rule {
    pub(crate) const fn new(
        name: &'static str,
        level: Level,
        traits: &'static [Trait],
        [reason, example, remedy]: [&'static str; 3],
    ) -> Self {
        Self { name, level, traits, reason, example, remedy }
    }

    pub(crate) fn is(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

/// Declares a file's rules, and `RULES` to list them. The texts are the reason, an example and the fix.
macro_rules! rules {
    ($($constant:ident = $name:literal, $level:ident $(+ $trait:ident)*, $texts:expr;)*) => {
        $(const $constant: &$crate::lint::rule::Rule = &$crate::lint::rule::Rule::new(
            $name,
            $crate::lint::rule::Level::$level,
            &[$($crate::lint::rule::Trait::$trait),*],
            $texts,
        );)*
        pub(crate) const RULES: &[&$crate::lint::rule::Rule] = &[$($constant),*];
    };
}
pub(super) use rules;
