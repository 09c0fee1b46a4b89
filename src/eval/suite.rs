//! Choosing the skills to evaluate, and reading their cases and their neighbours.

use std::collections::BTreeMap;

use crate::base::content::Tree;
use crate::base::error::{Error, Result};
use crate::base::rel_path::RelPath;
use crate::base::text;
use crate::library::{Entry, Layer, Library, search};
use crate::model::document::Document;
use crate::model::evals::{self, OUTPUTS_FILE, OutputCase, TRIGGERS_FILE, TriggerCase};
use crate::model::item::{Item, Kind, SKILL_FILE};
use crate::model::name::Name;
use crate::ops::build;
use crate::ops::proposals::draft;
use crate::source::{Filter, Source};
use crate::sys::env::Env;
use crate::sys::files;
use crate::sys::memo::Memo;

pub(crate) struct Suite {
    pub subjects: Vec<Subject>,
    /// The subjects, their neighbours and the files that those share. The cases hold the answers,
    /// and are left out.
    pub items: Vec<Item>,
    /// Of those skills, and of the rest of the library.
    pub descriptions: BTreeMap<Name, String>,
    /// Why a file of cases, or a skill, could not be read. The rest is evaluated without it.
    pub faults: Vec<Error>,
}

/// A skill under test.
pub(crate) struct Subject {
    pub name: Name,
    pub triggers: Vec<TriggerCase>,
    pub tasks: Vec<Task>,
    /// Whether its frontmatter limits it to some files.
    pub has_paths: bool,
}

pub(crate) struct Task {
    pub case: OutputCase,
    /// The case's files, by their paths in the fresh project.
    pub inputs: Tree,
}

#[derive(Default)]
struct Pool {
    skills: BTreeMap<Name, Candidate>,
    /// The files outside a pack's skills that they refer to.
    shared: Vec<Item>,
    faults: Vec<Error>,
}

/// A skill as its author last wrote it.
struct Candidate {
    item: Item,
    bundled_triggers: Option<&'static str>,
}

impl Suite {
    /// Each of `words` is a skill's name, or the path of a skill or a pack. With none, the subjects
    /// are the skills of the project or of `skills/` that have cases.
    pub(crate) fn read(env: &Env, library: &Library, words: &[String]) -> Result<Self> {
        let mut pool = Pool::new(env, library)?;
        let mut names: Vec<Name> = Vec::new();
        for word in words {
            // A skill that cannot be found may be one that could not be read.
            let named = pool.add_named(env, library, word);
            names.extend(named.map_err(|error| pool.faults.first().cloned().unwrap_or(error))?);
        }
        let Pool { skills: pool, mut shared, mut faults } = pool;
        if words.is_empty() {
            names
                .extend(pool.iter().filter(|(_, it)| it.has_cases()).map(|(name, _)| name.clone()));
        }
        names.sort();
        names.dedup();
        let subjects =
            names.iter().map(|name| Subject::new(name, &pool[name], &mut faults)).collect();

        let known =
            library.skills().map(|entry| (entry.id.name.clone(), entry.description.clone()));
        let pooled =
            pool.iter().map(|(name, it)| (name.clone(), it.description().unwrap_or_default()));
        let descriptions = known.chain(pooled).collect();
        shared.extend(pool.into_values().map(Candidate::without_cases));
        Ok(Self { subjects, items: shared, descriptions, faults })
    }
}

impl Subject {
    fn new(name: &Name, skill: &Candidate, faults: &mut Vec<Error>) -> Self {
        let mut subject = Self {
            name: name.clone(),
            triggers: Vec::new(),
            tasks: Vec::new(),
            has_paths: skill.document().is_some_and(|it| it.entry("paths").is_some()),
        };
        let place = |file| format!("skill `{name}`: {file}");
        match skill.triggers() {
            Ok(triggers) => subject.triggers = triggers,
            Err(error) => faults.push(error.context(place(TRIGGERS_FILE))),
        }
        match skill.tasks() {
            Ok(tasks) => subject.tasks = tasks,
            Err(error) => faults.push(error.context(place(OUTPUTS_FILE))),
        }
        subject
    }

    pub(crate) fn has_cases(&self) -> bool {
        !self.triggers.is_empty() || !self.tasks.is_empty()
    }
}

impl Task {
    fn new(case: OutputCase, skill: &Tree) -> Result<Self> {
        let mut inputs = Tree::new();
        for written in &case.files {
            let wanted = RelPath::new(written.trim_start_matches("./").trim_end_matches('/'))?;
            let is_wanted = |path: &RelPath| *path == wanted || path.below(&wanted).is_some();
            if !skill.keys().any(is_wanted) {
                let error = Error::new(format!(
                    "case {} needs `{written}`, which the skill lacks",
                    case.id
                ));
                return Err(error
                    .hint("give a path from the skill's folder, such as `evals/files/data.csv`"));
            }
            for (path, blob) in skill.iter().filter(|(path, _)| is_wanted(path)) {
                let in_project = path.below(&RelPath::fixed("evals/files")).unwrap_or(path.clone());
                inputs.insert(in_project, blob.clone());
            }
        }
        Ok(Self { case, inputs })
    }
}

impl Candidate {
    fn from_entry(library: &Library, entry: &Entry) -> Result<Self> {
        let files = draft::newest_files(library, entry)?;
        let item = Item::new(entry.id.clone(), None, files);
        Ok(Self { item, bundled_triggers: search::bundled_triggers(entry) })
    }

    fn has_cases(&self) -> bool {
        self.bundled_triggers.is_some()
            || [TRIGGERS_FILE, OUTPUTS_FILE].iter().any(|file| self.item.files.contains_key(*file))
    }

    fn triggers(&self) -> Result<Vec<TriggerCase>> {
        let json = self.text(TRIGGERS_FILE)?.or(self.bundled_triggers);
        json.map_or(Ok(Vec::new()), evals::parse_triggers)
    }

    fn tasks(&self) -> Result<Vec<Task>> {
        let cases = self.text(OUTPUTS_FILE)?.map_or(Ok(Vec::new()), evals::parse_outputs)?;
        cases.into_iter().map(|case| Task::new(case, &self.item.files)).collect()
    }

    fn text(&self, file: &str) -> Result<Option<&str>> {
        let Some(blob) = self.item.files.get(file) else { return Ok(None) };
        text::decode(blob.bytes().ok_or_else(|| Error::new("the file is too large"))?).map(Some)
    }

    fn document(&self) -> Option<Document<'_>> {
        Document::parse(self.item.files.get(SKILL_FILE)?.text()?).ok()
    }

    fn description(&self) -> Option<String> {
        self.document()?.string("description").map(text::one_line)
    }

    fn without_cases(mut self) -> Item {
        self.item.files.retain(|path, _| path.below(&RelPath::fixed(evals::FOLDER)).is_none());
        self.item
    }
}

impl Pool {
    /// The project's skills, and those in `skills/`. Outside both, the user's own.
    fn new(env: &Env, library: &Library) -> Result<Self> {
        let mut pool = Self::default();
        let root = library.project_root().unwrap_or(&env.cwd);
        pool.add_source(&Source::own(root, &["skills"], &Filter::default())?)?;
        let is_in_project = library.project.is_some() || !pool.skills.is_empty();
        pool.add_layer(library, if is_in_project { Layer::Project } else { Layer::Global })?;
        Ok(pool)
    }

    /// Makes sure that the pool has what a word means, and returns the names of that.
    fn add_named(&mut self, env: &Env, library: &Library, word: &str) -> Result<Vec<Name>> {
        if let Ok(name) = Name::new(word) {
            if !self.skills.contains_key(&name) {
                let known = self.skills.keys().chain(library.skills().map(|entry| &entry.id.name));
                let suggest = |error: Error| error.suggest(word, known.map(Name::as_str));
                // It is not installed here, so it brings the skills that it would be beside.
                self.add_layer(library, library.find_skill(word).map_err(suggest)?.layer)?;
            }
            return Ok(vec![name]);
        }
        let folder = env.cwd.join(word.strip_suffix(SKILL_FILE).unwrap_or(word));
        if !folder.is_dir() {
            return Err(Error::new(format!("`{word}` is neither a skill's name nor a folder")));
        }
        let source =
            Source::folder(&files::resolve(&folder)?, &Filter::default(), &Memo::default())?;
        let names = self.add_source(&source)?;
        if names.is_empty() {
            return Err(Error::new(format!("there is no skill in `{word}`")));
        }
        Ok(names)
    }

    /// It replaces no skill that is there.
    fn add_layer(&mut self, library: &Library, layer: Layer) -> Result<()> {
        for entry in library.skills().filter(|entry| entry.layer == layer) {
            if !self.skills.contains_key(&entry.id.name) {
                self.skills.insert(entry.id.name.clone(), Candidate::from_entry(library, entry)?);
            }
        }
        Ok(())
    }

    /// Returns the names of its skills, which replace any of the same name.
    fn add_source(&mut self, source: &Source) -> Result<Vec<Name>> {
        self.faults.extend(source.unreadable.iter().map(|it| it.error.clone()));
        let mut names = Vec::new();
        let source_id = Name::new(format!("pack{}", self.shared.len()))?;
        for (id, item) in build::linked_items(&source_id, source).0 {
            match (id.kind, item) {
                (Kind::Skill, Ok(item)) => {
                    names.push(id.name.clone());
                    self.skills.insert(id.name, Candidate { item, bundled_triggers: None });
                }
                (Kind::Files, Ok(item)) => self.shared.push(item),
                (Kind::Skill | Kind::Files, Err(error)) => self.faults.push(error),
                _ => {}
            }
        }
        Ok(names)
    }
}
