//! A project with one skill in two copies, whose disk and git history are maps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::content::{Blob, Tree};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::rel_path::RelPath;
use crate::model::item::{Item, ItemId, Kind};
use crate::model::name::Name;
use crate::model::platform::Scope;
use crate::model::platforms::Platforms;
use crate::model::revision::Revision;
use crate::model::templates::Templates;
use crate::plan::{
    Answer, ItemAction, ItemInputs, ItemPlan, Node, OnDisk, Renderings, Settings, plan_item,
};
use crate::render::Renderer;
use crate::render::routes::Routes;
use crate::render::targets::{Target, Targets};
use crate::state::actual::{ActualCopy, Content, Folder};
use crate::state::baseline::Baseline;
use crate::state::edit_store::EditStore;
use crate::state::git::{Commits, Git, Tracking};
use crate::state::lock::LockedItem;

pub(super) const CLAUDE: &str = ".claude/skills/s";
pub(super) const SHARED: &str = ".agents/skills/s";
const BASELINE: &str = "baseline";
const EDITS: &str = "edits";
const LOCAL_TEXTS: &str = "local-texts";

type Files = BTreeMap<PathBuf, String>;

#[derive(Clone)]
pub(super) struct World {
    /// Of the two copies.
    pub tracking: [Tracking; 2],
    upstream: Tree,
    files: Files,
    locked: Option<Arc<LockedItem>>,
    last_written: Option<Arc<LockedItem>>,
    /// Oldest first. The last one is also the index.
    commits: Vec<(Files, Option<Arc<LockedItem>>)>,
    questions: Arc<AtomicUsize>,
}

/// A `SKILL.md` with this body.
pub(super) fn text(body: &str) -> String {
    format!("---\nname: s\ndescription: Use in tests.\n---\n\n{body}\n")
}

impl World {
    /// With the skill installed and committed.
    pub(super) fn installed(tracking: [Tracking; 2]) -> Self {
        let mut world = Self {
            tracking,
            upstream: Tree::new(),
            files: Files::new(),
            locked: None,
            last_written: None,
            commits: Vec::new(),
            questions: Arc::default(),
        };
        world.set_upstream("SKILL.md", Some(&text("One. Two.")));
        world.set_upstream("notes.md", Some("One.\n\nTwo.\n"));
        world.update();
        world.commit();
        world
    }

    pub(super) fn path(copy: &str, file: &str) -> PathBuf {
        Path::new(copy).join(file)
    }

    pub(super) fn set(&mut self, copy: &str, file: &str, text: Option<&str>) {
        self.write(Self::path(copy, file), text.map(str::to_owned));
    }

    pub(super) fn set_both(&mut self, file: &str, text: Option<&str>) {
        self.set(CLAUDE, file, text);
        self.set(SHARED, file, text);
    }

    pub(super) fn set_upstream(&mut self, file: &str, text: Option<&str>) {
        let path = RelPath::new(file).unwrap();
        self.upstream.remove(&path);
        self.upstream.extend(text.map(|text| (path, Blob::new(text))));
    }

    pub(super) fn both(&self, file: &str) -> [Option<&str>; 2] {
        [CLAUDE, SHARED].map(|copy| self.files.get(&Self::path(copy, file)).map(String::as_str))
    }

    pub(super) fn locked(&self) -> &LockedItem {
        self.locked.as_ref().unwrap()
    }

    pub(super) fn last_written(&self) -> &LockedItem {
        self.last_written.as_ref().unwrap()
    }

    /// How many times git was asked anything.
    pub(super) fn questions(&self) -> usize {
        self.questions.load(Ordering::Relaxed)
    }

    /// The text of every file that `git add` would take.
    pub(super) fn committable_text(&self) -> String {
        let files =
            self.files.iter().filter(|(path, _)| self.tracking_of(path) != Tracking::Ignored);
        files.map(|(_, text)| text.as_str()).collect()
    }

    pub(super) fn delete_local(&mut self) {
        self.last_written = None;
        self.files.remove(Path::new(LOCAL_TEXTS));
    }

    pub(super) fn commit(&mut self) {
        let mut files = self.files.clone();
        files.retain(|path, _| self.tracking_of(path) == Tracking::Tracked);
        self.commits.push((files, self.locked.clone()));
    }

    /// Replaces the lock, the baseline and the edit store, as git would.
    pub(super) fn take_committed_files(&mut self, other: &Self) {
        self.locked.clone_from(&other.locked);
        for store in [BASELINE, EDITS] {
            self.write(store.into(), other.files.get(Path::new(store)).cloned());
        }
    }

    /// A teammate does something and commits all but the copies, and we pull that.
    pub(super) fn pull_without_copies(&mut self, work: impl FnOnce(&mut Self)) {
        let mut teammate = self.clone();
        work(&mut teammate);
        self.take_committed_files(&teammate);
        self.commit();
    }

    pub(super) fn sync(&mut self) -> ItemPlan {
        self.run(ItemAction::Keep, false)
    }

    pub(super) fn share(&mut self) -> ItemPlan {
        self.run(ItemAction::Keep, true)
    }

    pub(super) fn update(&mut self) -> ItemPlan {
        let item = Item::new(id(), Some(RelPath::fixed("s")), self.upstream.clone());
        self.run(ItemAction::Take(&item, &Revision::None), false)
    }

    fn run(&mut self, action: ItemAction, share: bool) -> ItemPlan {
        let plan = self.plan(action, share);
        for change in &plan.changes {
            let text = change.after.as_ref().map(|node| {
                let Node::File(blob) = node else { panic!("no link is ever made") };
                let mut bytes = Vec::new();
                blob.write_to(&mut bytes).unwrap();
                String::from_utf8(bytes).unwrap()
            });
            self.write(change.path.clone(), text);
        }
        if let Some(entries) = &plan.entries {
            self.locked.clone_from(&entries.locked);
            self.last_written.clone_from(&entries.last_written);
        }
        plan
    }

    fn plan(&self, action: ItemAction, share: bool) -> ItemPlan {
        let id = id();
        let renderer = renderer();
        let bytes = |store: &str| self.files.get(Path::new(store)).map(String::as_bytes);
        let slots = renderer.targets.slots(Kind::Skill).into_iter();
        let inputs = ItemInputs {
            id: &id,
            old_name: &id.name,
            source: &Name::new("pack").unwrap(),
            action,
            locked: self.locked.as_deref(),
            last_written: self.last_written.as_deref(),
            disk: OnDisk {
                copies: slots
                    .map(|slot| (slot.clone(), self.read(slot.path(&id.name).into())))
                    .collect(),
                baseline: Baseline::parse(Path::new(BASELINE), bytes(BASELINE)),
                edit_store: EditStore::parse(Path::new(EDITS), bytes(EDITS)),
                local_texts: Baseline::parse(Path::new(LOCAL_TEXTS), bytes(LOCAL_TEXTS)),
            },
            destination: None,
            moved_to: BTreeMap::new(),
            ignored_files: BTreeMap::new(),
            overlay: None,
            adopted: None,
            refetched: None,
        };
        let settings = Settings {
            renderer: &renderer,
            git: self,
            layout_changed: false,
            preferred: &[],
            share,
            resolver: &|_| Answer::Hold,
        };
        plan_item(&inputs, Renderings::new(&inputs, &settings).unwrap(), &settings)
    }

    fn read(&self, path: PathBuf) -> ActualCopy {
        let within = |(file, text): (&PathBuf, &String)| {
            Some((
                RelPath::from_native(file.strip_prefix(&path).ok()?).ok()?,
                Blob::new(text.as_str()),
            ))
        };
        let files: Tree = self.files.iter().filter_map(within).collect();
        let content = if files.is_empty() {
            Content::Absent
        } else {
            Content::Folder(Folder { files, ..Folder::default() })
        };
        ActualCopy { path, content }
    }

    fn write(&mut self, path: PathBuf, text: Option<String>) {
        self.files.remove(&path);
        self.files.extend(text.map(|text| (path, text)));
    }

    fn tracking_of(&self, file: &Path) -> Tracking {
        match [CLAUDE, SHARED].iter().position(|copy| file.starts_with(copy)) {
            Some(index) => self.tracking[index],
            None if file == Path::new(LOCAL_TEXTS) => Tracking::Ignored,
            None => Tracking::Tracked,
        }
    }

    #[expect(clippy::unnecessary_wraps, reason = "it is the result of each of git's answers")]
    fn answer<T>(&self, answer: T) -> Result<T> {
        self.questions.fetch_add(1, Ordering::Relaxed);
        Ok(answer)
    }

    fn committed(&self, file: &Path) -> impl Iterator<Item = Option<Blob>> {
        self.commits
            .iter()
            .rev()
            .map(move |(files, _)| files.get(file).map(|text| Blob::new(text.as_str())))
    }
}

impl Git for World {
    fn sees(&self, _: &Path) -> bool {
        true
    }

    fn tracking(&self, file: &Path) -> Result<Tracking> {
        let is_staged = self.committed(file).next().flatten().is_some();
        self.answer(match self.tracking_of(file) {
            Tracking::Tracked if !is_staged => Tracking::Untracked,
            tracking => tracking,
        })
    }

    fn ignores_anywhere(&self, _: &RelPath) -> Result<bool> {
        self.answer(false)
    }

    fn tracks_lock(&self) -> Result<bool> {
        self.answer(true)
    }

    fn was_locked(&self, digest: Digest, commits: Commits) -> Result<bool> {
        let count = if commits == Commits::Last { 1 } else { usize::MAX };
        let locks = self.commits.iter().rev().take(count).filter_map(|(_, locked)| locked.as_ref());
        let versions =
            locks.flat_map(|lock| lock.rendered.values().chain(lock.edits.values().flatten()));
        self.answer(
            versions.map(|version| version.digest).collect::<BTreeSet<_>>().contains(&digest),
        )
    }

    fn staged(&self, file: &Path) -> Result<Option<Blob>> {
        self.answer(self.committed(file).next().flatten())
    }

    fn conflict_stages(&self, _: &Path) -> Result<Option<[Option<Blob>; 3]>> {
        self.answer(None)
    }

    fn was_conflicted(&self, _: &Path) -> Result<bool> {
        self.answer(false)
    }

    fn committed_versions(&self, file: &Path, _: Commits) -> Result<Vec<Option<Blob>>> {
        self.answer(self.committed(file).flatten().map(Some).collect())
    }
}

fn id() -> ItemId {
    ItemId { kind: Kind::Skill, name: Name::new("s").unwrap() }
}

fn renderer() -> Renderer {
    let platforms = Platforms::embedded();
    let target = |id| {
        Target::new(platforms.get(id).unwrap(), Scope::Project, |folder| Ok(folder.to_owned()))
            .unwrap()
    };
    let targets = Targets(["claude", "codex"].map(target).into());
    Renderer {
        platforms,
        targets,
        templates: Templates::new(&BTreeMap::new()),
        built_in: BTreeMap::new(),
        library: None,
        routes: Routes::default(),
    }
}
