//! What a rule saw, before it is known how much that matters.

use std::ops::Range;

use super::rule::{Level, Lookup, Rule, Trait};
use crate::base::diagnostic::Diagnostic;
use crate::model::document::Edit;
use crate::model::item::Kind;
use crate::model::platform::Platform;

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub rule: &'static Rule,
    /// An index into the subject's files.
    pub file: usize,
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
    pub level: Level,
    pub breaks_spec: bool,
    /// Narrower names for the fault, which a platform lists as `rule:case`.
    pub cases: Vec<String>,
    /// By platform id, where a platform's other facts decide and its lists of rules do not.
    pub failures: Option<Vec<(String, Failure)>>,
    pub edits: Vec<Edit>,
    /// A path from the item's folder. If that leads to a file of the project, there is no fault.
    pub unless_present: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    Rejects,
    Garbles,
}

impl Rule {
    /// A finding in the main file.
    pub(super) fn at(&'static self, span: Range<usize>, message: impl Into<String>) -> Finding {
        Finding {
            rule: self,
            file: 0,
            span,
            message: message.into(),
            hint: None,
            level: self.level,
            breaks_spec: self.is(Trait::Spec),
            cases: Vec::new(),
            failures: None,
            edits: Vec::new(),
            unless_present: None,
        }
    }
}

impl Finding {
    pub(crate) fn from_parser(diagnostic: &Diagnostic, rule_named: Lookup) -> Self {
        let rule = rule_named(diagnostic.rule).expect("the parser reports only rules that we list");
        let finding = rule.at(diagnostic.span.clone(), &diagnostic.message);
        Self { hint: diagnostic.hint.clone(), ..finding }
    }

    pub(crate) fn in_file(self, file: usize) -> Self {
        Self { file, ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub(crate) fn breaks_spec(self, breaks_spec: bool) -> Self {
        Self { breaks_spec, ..self }
    }

    pub(crate) fn case(mut self, case: impl Into<String>) -> Self {
        self.cases.push(case.into());
        self
    }

    pub(crate) fn fixed_by(self, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { edits: edits.into_iter().collect(), ..self }
    }

    pub(crate) fn fails_in<'a>(
        self,
        hosts: impl IntoIterator<Item = (&'a Platform, Failure)>,
    ) -> Self {
        let failures = hosts.into_iter().map(|(host, failure)| (host.id.clone(), failure));
        Self { failures: Some(failures.collect()), ..self }
    }

    /// What the fault does to one host.
    pub(crate) fn failure_in(&self, host: &Platform, kind: Kind) -> Option<Failure> {
        if let Some(failures) = &self.failures {
            return failures.iter().find(|(id, _)| *id == host.id).map(|(_, failure)| *failure);
        }
        let is_listed = |entry: &String| match entry.split_once(':') {
            Some((rule, case)) => rule == self.rule.name && self.cases.iter().any(|it| it == case),
            None => entry == self.rule.name,
        };
        let loading = host.loading(kind)?;
        let rejects = loading.rejects.iter().any(is_listed).then_some(Failure::Rejects);
        rejects.or_else(|| loading.garbles.iter().any(is_listed).then_some(Failure::Garbles))
    }
}
