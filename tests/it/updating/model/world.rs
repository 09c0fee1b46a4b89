//! Carries out the steps, and tells the oracle what people did.

use std::fs;
use std::path::{Path, PathBuf};

use super::checkout::{Checkout, HOSTS, Lines, all_lines, main_file, read_lines};
use super::oracle::{ITEMS, Oracle, visible_lines};
use super::shared_files::{self, SharedFiles};
use super::steps::{Item, Spot, Step, Tracking};
use crate::support::{Run, Sandbox};

const MATE: &str = "../mate";
const UPDATE: &str = "update --accept pack";

pub(super) struct World {
    sandbox: Sandbox,
    oracle: Oracle,
    shared_files: SharedFiles,
    tracking: [Tracking; 3],
    /// The published lines of the branch that is not checked out.
    shared_on_other_branch: Lines,
    upstream_skill: PathBuf,
    counter: usize,
    /// Shown if a check fails.
    log: Vec<String>,
}

/// A reference to the main checkout that borrows only the sandbox.
fn here(sandbox: &Sandbox) -> Checkout<'_> {
    Checkout { sandbox, folder: "." }
}

impl World {
    pub(super) fn new(tracking: [Tracking; 3]) -> Self {
        let sandbox = Sandbox::bare("claude,codex");
        let upstream_skill = sandbox.path("../pack/skills/s");
        let oracle = Oracle::default();
        let mut world = Self {
            sandbox,
            oracle,
            shared_files: SharedFiles::default(),
            tracking,
            shared_on_other_branch: Lines::new(),
            upstream_skill,
            counter: 0,
            log: Vec::new(),
        };
        for (file, name) in [
            ("skills/s/SKILL.md", "s"),
            ("skills/s/notes.md", ""),
            ("agents/a.md", "a"),
            ("rules/r.md", ""),
        ] {
            let header =
                format!("---\nname: {name}\ndescription: Use when a test needs it.\n---\n\n");
            let lines: Vec<_> = (0..12).map(|_| world.new_line("Upstream")).collect();
            let text =
                format!("{}{}\n", if name.is_empty() { "" } else { &header }, lines.join("\n"));
            world.sandbox.write(&format!("../pack/{file}"), text);
        }
        let handlers: Vec<_> = (0..6).map(|_| as_handler(&world.new_line("Upstream"))).collect();
        let hook = format!(
            "{{ \"hooks\": {{ \"PreToolUse\": [{{ \"hooks\": [\n{}] }}] }} }}\n",
            handlers.concat()
        );
        world.sandbox.write("../pack/hooks/h.json", hook);
        shared_files::change_upstream(here(&world.sandbox), 0);
        world.sandbox.write(".gitignore", ".env\n");
        world.sandbox.git("init -q");
        world.exclude(".");
        world.sandbox.run("add ../pack --all --rule r --hook h --mcp m").ok();
        world.commit(".", &[]);
        world.sandbox.git("branch other");
        world
    }

    pub(super) fn take(&mut self, step: &Step) {
        self.log.push(format!("{step:?}"));
        self.perform(step);
        let checkout = here(&self.sandbox);
        let visible = visible_lines(checkout);
        self.oracle.check_edits_stay(checkout);
        self.oracle.check_nothing_leaks(checkout, &visible);
        self.oracle.check_clone_is_whole(checkout, &visible);
        self.shared_files.check_step(checkout, visible.keys());
        if self.oracle.check_up_to_date_is_true(checkout, &ITEMS.map(|item| self.upstream(item))) {
            SharedFiles::check_is_up_to_date(checkout);
        }
    }

    /// It has no history, so every edit must stay where it is.
    pub(super) fn uninstall(&mut self) {
        let checkout = here(&self.sandbox);
        let mut edits = checkout.lines_in_hosts();
        edits.retain(|line| !self.oracle.optional.contains(line));
        let words = shared_files::words(checkout);
        let run = self.sandbox.run("uninstall");
        self.log.push(format!("$ uninstall\n{}", run.stderr));
        Oracle::check_nothing_is_lost(checkout, &edits);
        SharedFiles::check_command(checkout, &words);
        self.oracle.check_nothing_leaks(checkout, &visible_lines(checkout));
    }

    fn perform(&mut self, step: &Step) {
        match *step {
            Step::Write(spot) => self.write(spot),
            Step::DeleteLine(spot) => self.delete_line(spot),
            Step::AddFile { copy } => self.add_file(copy, "extra.md"),
            Step::AddPrivateFile { copy } => self.add_file(copy, ".env"),
            Step::DeleteFile { copy } => {
                self.take_notes_away(&[copy], |file| fs::remove_file(file));
            }
            Step::EmptyFile { copy, everywhere } => {
                let copies = if everywhere { vec![0, 1] } else { vec![copy] };
                self.take_notes_away(&copies, |file| fs::write(file, ""));
            }
            Step::DeleteCopy(item, copy) => self.delete_copy(item, copy),
            Step::LinkCopy => self.link_copy(),
            Step::ChangeTemplate => self.change_template(),
            Step::DeleteLocal => {
                let _ = fs::remove_dir_all(self.sandbox.path(".skillfoundry/local"));
                self.note_outside_change();
            }
            Step::AddOwn(file) => {
                self.counter += 1;
                self.shared_files.add_own(here(&self.sandbox), file, self.counter);
            }
            Step::TuneServer(host) => {
                self.counter += 1;
                self.shared_files.tune(here(&self.sandbox), host, self.counter);
            }
            Step::DeleteServer(host) => {
                SharedFiles::delete_server(here(&self.sandbox), host);
                self.note_outside_change();
            }
            Step::UpstreamChangesServer => {
                self.counter += 1;
                shared_files::change_upstream(here(&self.sandbox), self.counter);
            }
            Step::RestoreServer => self.overrule(&[], "restore mcp:m"),
            Step::UpstreamAdds(spot) => self.change_upstream(spot, true),
            Step::UpstreamRewords(spot) => self.change_upstream(spot, false),
            Step::UpstreamRenamesSkill => self.rename_upstream_skill(),
            Step::UpstreamRenamesFile => self.rename_upstream_file(),
            Step::Sync => _ = self.command("sync"),
            Step::Share(item) => self.share(item),
            Step::Update => _ = self.command(UPDATE),
            Step::UpdateTakingTheirs => {
                self.overrule(&ITEMS, &format!("{UPDATE} --on-conflict theirs"));
            }
            Step::UpdateAndUndo => self.update_and_undo(),
            Step::Restore(item) => self.overrule(&[item], &format!("restore {}", self.name(item))),
            Step::ToggleHost(host) => self.toggle_host(host),
            Step::SetTracking(host, tracking) => {
                self.tracking[host] = tracking;
                self.exclude(".");
                self.untrack(".");
                self.note_outside_change();
            }
            Step::Commit => self.commit(".", &[]),
            // People bring their edits in before git moves any file.
            _ if !self.command("sync") => {}
            Step::PartialCommit(host) => {
                self.commit(".", HOSTS[host].folders);
                self.sandbox.git("checkout -q -- .");
                self.after_git();
            }
            Step::SwitchBranch => self.switch_branch(),
            Step::Pull { edit, update, rebase } => self.pull(edit, update, rebase),
            Step::FreshClone => {
                self.commit(".", &[]);
                self.sandbox.git("clean -q -d -x -f");
                assert!(self.after_git(), "a fresh clone has a conflict");
            }
        }
    }

    /// Runs a command that writes, and returns whether it held nothing.
    fn command(&mut self, command: &str) -> bool {
        let checkout = here(&self.sandbox);
        let mut before = all_lines(&checkout.path("."));
        let in_hosts = checkout.lines_in_hosts();
        before.retain(|line| in_hosts.contains(line) || !self.oracle.deleted.contains(line));
        let visible_before: Lines = visible_lines(checkout).into_values().flatten().collect();
        let words = shared_files::words(checkout);
        let run = self.sandbox.run(&format!("{command} --json"));
        let report = run.json();
        self.log
            .push(format!("$ {command}: {:?} {} {}", run.code, report["items"], report["errors"]));
        assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
        Oracle::check_nothing_is_lost(checkout, &before);
        SharedFiles::check_command(checkout, &words);
        let visible = visible_lines(checkout);
        self.oracle.check_nothing_leaks(checkout, &visible);
        for outcome in report["items"].as_array().unwrap() {
            let is_of_kind = |item: &Item| outcome["kind"] == format!("{item:?}").to_lowercase();
            let Some(item) = ITEMS.into_iter().find(is_of_kind) else { continue };
            let is_named = !command.starts_with("restore") && !command.contains("--share")
                || command.contains(&self.name(item));
            if outcome.get("problems").is_some() || !is_named || outcome["source"] != "pack" {
                continue;
            }
            let oracle = &mut self.oracle;
            let is_published = |line: &String| {
                oracle.items[line] == item
                    && (visible_before.contains(line) || command.contains("--share"))
            };
            let published: Vec<_> = oracle.unshared.extract_if(.., is_published).collect();
            oracle.shared.extend(published);
            oracle.check_is_synced(checkout, item, &visible);
        }
        run.code == Some(0)
    }

    /// After the user or git has changed files or ignore rules behind our back.
    fn note_outside_change(&mut self) {
        let checkout = here(&self.sandbox);
        let visible: Lines = visible_lines(checkout).into_values().flatten().collect();
        let in_hosts = checkout.lines_in_hosts();
        let oracle = &mut self.oracle;
        oracle.private.retain(|line| !visible.contains(line));
        oracle.optional.extend(oracle.unshared.difference(&in_hosts).cloned());
        oracle.deletions.clear();
        self.shared_files.note_outside_change(checkout);
    }

    fn after_git(&mut self) -> bool {
        self.note_outside_change();
        self.command("sync")
    }

    fn new_line(&mut self, author: &str) -> String {
        self.counter += 1;
        format!("{author} {} says so.", self.counter)
    }

    fn upstream(&self, item: Item) -> PathBuf {
        match item {
            Item::Skill => self.upstream_skill.clone(),
            Item::Agent => self.sandbox.path("../pack/agents/a.md"),
            Item::Rule => self.sandbox.path("../pack/rules/r.md"),
            Item::Hook => self.sandbox.path("../pack/hooks/h.json"),
        }
    }

    /// How a command names the item, which differs between branches once upstream renames it.
    fn name(&self, item: Item) -> String {
        let lock = self.sandbox.read("skillfoundry.lock");
        let skill = lock.lines().find_map(|line| line.strip_prefix("[skill.")?.strip_suffix(']'));
        match item {
            Item::Skill => format!("skill:{}", skill.unwrap()),
            Item::Agent => "agent:a".to_owned(),
            Item::Rule => "rule:r".to_owned(),
            Item::Hook => "hook:h".to_owned(),
        }
    }

    fn copy(&self, folder: &str, item: Item, copy: usize) -> Option<PathBuf> {
        nth(Checkout { sandbox: &self.sandbox, folder }.copies(item), copy)
    }

    fn note_new_line(&mut self, line: String, item: Item, file: &Path) {
        if !here(&self.sandbox).committable().contains(file) {
            self.oracle.private.insert(line.clone());
        }
        self.oracle.items.insert(line.clone(), item);
        self.oracle.unshared.insert(line);
    }

    fn write(&mut self, spot: Spot) {
        let Some((file, old)) =
            self.copy(".", spot.item, spot.copy).and_then(|it| line_at(&it, spot))
        else {
            return;
        };
        let line = self.new_line("User");
        replace(&file, &old, &format!("{old}\n{line}\n"));
        self.note_new_line(line, spot.item, &file);
    }

    fn delete_line(&mut self, spot: Spot) {
        let Some((file, old)) =
            self.copy(".", spot.item, spot.copy).and_then(|it| line_at(&it, spot))
        else {
            return;
        };
        replace(&file, &old, "");
        self.oracle.optional.insert(old.clone());
        self.oracle.deleted.insert(old.clone());
        self.oracle.deletions.push((file, vec![old]));
    }

    fn add_file(&mut self, copy: usize, name: &str) {
        let Some(copy) = self.copy(".", Item::Skill, copy) else { return };
        let file = copy.canonicalize().unwrap().join(name);
        if file.exists() {
            return;
        }
        let line = self.new_line("User");
        fs::write(&file, format!("{line}\n")).unwrap();
        if name == ".env" {
            fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o600))
                .unwrap();
            self.oracle.secrets.insert(line);
        } else {
            self.note_new_line(line, Item::Skill, &file);
        }
    }

    fn take_notes_away(&mut self, copies: &[usize], action: fn(&Path) -> std::io::Result<()>) {
        for copy in copies {
            let Some(copy) = self.copy(".", Item::Skill, *copy) else { return };
            let Some((file, lines)) =
                read_lines(&copy).into_iter().find(|(file, _)| is_notes(file))
            else {
                continue;
            };
            action(&file).unwrap();
            self.oracle.lacks_notes = true;
            self.oracle.optional.extend(lines.iter().cloned());
            self.oracle.deleted.extend(lines.iter().cloned());
            // Without its records, a checkout cannot know that it ever had an untracked file.
            if self.sandbox.exists(".skillfoundry/local/written.lock") {
                self.oracle.deletions.push((file, lines));
            }
        }
    }

    fn delete_copy(&mut self, item: Item, copy: usize) {
        let Some(copy) = self.copy(".", item, copy) else { return };
        if copy.is_symlink() || copy.is_file() {
            // A shared file goes whole, with all else that it holds.
            fs::remove_file(copy)
        } else {
            fs::remove_dir_all(copy)
        }
        .unwrap();
        self.note_outside_change();
    }

    fn link_copy(&mut self) {
        if let [shared, claude] = &here(&self.sandbox).copies(Item::Skill)[..]
            && !shared.is_symlink()
            && !claude.is_symlink()
            && shared.file_name() == claude.file_name()
        {
            fs::remove_dir_all(claude).unwrap();
            let target = Path::new("../../.agents/skills").join(shared.file_name().unwrap());
            std::os::unix::fs::symlink(target, claude).unwrap();
            self.note_outside_change();
        }
    }

    fn change_template(&mut self) {
        self.counter += 1;
        let template = format!(
            "---\nname: {{{{ name }}}}\ndescription: Number {0}\n---\n\nFrame {0}.\n\n{{{{ body -}}}}\n",
            self.counter
        );
        self.sandbox.write(".skillfoundry/templates/claude-agent.md", template);
    }

    fn change_upstream(&mut self, spot: Spot, keeps_old_line: bool) {
        let (file, old) = line_at(&self.upstream(spot.item), spot).unwrap();
        let line = self.new_line("Upstream");
        replace(
            &file,
            &old,
            &if keeps_old_line { format!("{old}\n{line}\n") } else { format!("{line}\n") },
        );
    }

    fn rename_upstream_skill(&mut self) {
        self.counter += 1;
        let old = self.upstream_skill.file_name().unwrap().display().to_string();
        let new = format!("s{}", self.counter);
        replace(
            &main_file(&self.upstream_skill),
            &format!("name: {old}"),
            &format!("name: {new}\n"),
        );
        let renamed = self.upstream_skill.with_file_name(new);
        fs::rename(std::mem::replace(&mut self.upstream_skill, renamed), &self.upstream_skill)
            .unwrap();
    }

    fn rename_upstream_file(&mut self) {
        self.counter += 1;
        let file =
            read_lines(&self.upstream_skill).into_keys().find(|file| is_notes(file)).unwrap();
        fs::rename(&file, file.with_file_name(format!("notes{}.md", self.counter))).unwrap();
    }

    fn share(&mut self, item: Item) {
        let private = self.oracle.private.clone();
        let oracle = &mut self.oracle;
        oracle.private.retain(|line| oracle.items[line] != item);
        if !self.command(&format!("sync {} --share", self.name(item))) {
            self.oracle.private = private;
        }
    }

    /// Runs a command that the user has allowed to drop edits.
    fn overrule(&mut self, items: &[Item], command: &str) {
        let oracle = &mut self.oracle;
        let lines = oracle.shared.iter().chain(&oracle.unshared);
        oracle.optional.extend(lines.filter(|line| items.contains(&oracle.items[*line])).cloned());
        oracle.deletions.clear();
        self.shared_files.note_outside_change(here(&self.sandbox));
        self.command(command);
    }

    fn update_and_undo(&mut self) {
        let before = self.sandbox.snapshot(".");
        let run = self.sandbox.run(&format!("{UPDATE} --json"));
        self.log.push(format!("$ update: {}", run.json()["items"]));
        if run.json()["history"].is_number() {
            self.sandbox.run("undo").ok();
        }
        assert!(self.sandbox.snapshot(".") == before, "`undo` did not give every file back");
    }

    fn toggle_host(&mut self, host: usize) {
        let checkout = here(&self.sandbox);
        let id = HOSTS[host].id;
        self.oracle.deletions.clear();
        if !checkout.has_host(&HOSTS[host]) {
            self.command(&format!("init -p {id}"));
        } else if HOSTS.iter().filter(|host| checkout.has_host(host)).count() > 1 {
            self.command(&format!("remove -p {id}"));
        }
    }

    fn folders(&self, test: impl Fn(Tracking) -> bool) -> Vec<&'static str> {
        let hosts = HOSTS.iter().zip(self.tracking).filter(|(_, tracking)| test(*tracking));
        hosts.flat_map(|(host, _)| host.folders).copied().collect()
    }

    fn exclude(&self, folder: &str) {
        let ignored = self.folders(|tracking| tracking == Tracking::Ignored);
        self.sandbox.write(&format!("{folder}/.git/info/exclude"), ignored.join("\n"));
    }

    fn untrack(&self, folder: &str) {
        let folders = self.folders(|tracking| tracking != Tracking::Tracked).join(" ");
        self.sandbox
            .git(&format!("-C {folder} rm -q -r -f --cached --ignore-unmatch -- none {folders}"));
    }

    fn stage(&self, folder: &str) {
        self.sandbox.git(&format!("-C {folder} add -A"));
        self.untrack(folder);
    }

    fn commit(&self, folder: &str, left_out: &[&str]) {
        self.stage(folder);
        if !left_out.is_empty() {
            self.sandbox.git(&format!("-C {folder} reset -q -- {}", left_out.join(" ")));
            // A folder that is kept under an item's old name could not be told from a hand-written one.
            let deleted = self.sandbox.git(&format!("-C {folder} ls-files --deleted"));
            self.sandbox
                .git(&format!("-C {folder} rm -q --cached --ignore-unmatch -- none {deleted}"));
        }
        self.sandbox.git(&format!("-C {folder} commit -q --allow-empty -m change"));
    }

    /// Git may refuse, as when it would overwrite an untracked file.
    fn try_git(&mut self, args: &str) -> bool {
        let run =
            Run::of(self.sandbox.program("git").env("GIT_EDITOR", "true").args(args.split(' ')));
        self.log.push(format!("$ git {args}: {:?} {}{}", run.code, run.stdout, run.stderr));
        run.code == Some(0)
    }

    fn switch_branch(&mut self) {
        self.commit(".", &[]);
        let is_on_main = self.sandbox.git("branch --show-current") == "main\n";
        if self.try_git(if is_on_main { "checkout -q other" } else { "checkout -q main" }) {
            std::mem::swap(&mut self.oracle.shared, &mut self.shared_on_other_branch);
            self.after_git();
        }
    }

    /// The teammate starts from our last commit, so what we have done since is on a diverging one.
    fn pull(&mut self, edit: Option<Spot>, update: bool, rebase: bool) {
        let line = self.teammate_commits(edit, update);
        self.commit(".", &[]);
        let how = if rebase { "--rebase" } else { "--no-rebase" };
        let is_clean = self.try_git(&format!("pull -q {how} {MATE} HEAD"));
        if !is_clean && self.sandbox.git("ls-files --unmerged").is_empty() {
            self.try_git("rebase --abort");
            return;
        }
        // Where a link met a folder, git has set the link aside as `NAME~SIDE`, and the user deletes it.
        for copy in here(&self.sandbox).copies(Item::Skill) {
            if copy.file_name().unwrap().to_string_lossy().contains('~') {
                fs::remove_file(copy).unwrap();
            }
        }
        self.note_outside_change();
        self.oracle.shared.extend(line.clone());
        let run = self.sandbox.run("sync");
        self.log.push(format!("$ sync: {:?} {}", run.code, run.stderr));
        if run.code == Some(0) {
            self.stage(".");
            let next = if rebase && !is_clean {
                "rebase --continue"
            } else {
                "commit -q --allow-empty --no-edit -m merge"
            };
            assert!(self.try_git(next));
        } else {
            // The two sides clash, and the user gives the pull up.
            self.oracle.optional.extend(line);
            let back = if is_clean { "ORIG_HEAD" } else { "HEAD" };
            self.try_git(&format!("reset -q --hard {back}"));
            self.try_git("rebase --abort");
        }
        self.after_git();
    }

    /// Returns the line that the teammate wrote.
    fn teammate_commits(&mut self, edit: Option<Spot>, update: bool) -> Option<String> {
        let _ = fs::remove_dir_all(self.sandbox.path(MATE));
        self.sandbox.git(&format!("clone -q . {MATE}"));
        self.exclude(MATE);
        let mut written = None;
        if self.sandbox.run(&format!("-C {MATE} {}", if update { UPDATE } else { "sync" })).code
            == Some(0)
            && let Some(spot) = edit
            && let Some((file, old)) =
                self.copy(MATE, spot.item, spot.copy).and_then(|it| line_at(&it, spot))
        {
            let line = self.new_line("User");
            replace(&file, &old, &format!("{old}\n{line}\n"));
            self.sandbox.run(&format!("-C {MATE} sync pack --share")).ok();
            self.oracle.items.insert(line.clone(), spot.item);
            // Their edit of a file that we have deleted may go with that file.
            if is_notes(&file) && self.oracle.lacks_notes {
                self.oracle.optional.insert(line.clone());
            }
            written = Some(line);
        }
        self.commit(MATE, &[]);
        written
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            #[expect(clippy::print_stdout, reason = "the test harness shows it with the failure")]
            for entry in &self.log {
                println!("{entry}");
            }
        }
    }
}

fn nth<T>(values: impl IntoIterator<Item = T>, index: usize) -> Option<T> {
    let values: Vec<T> = values.into_iter().collect();
    let index = index.checked_rem(values.len())?;
    values.into_iter().nth(index)
}

fn is_notes(file: &Path) -> bool {
    file.file_name().unwrap().to_str().unwrap().starts_with("notes")
}

/// The real path of a file in a copy, and one of its lines.
fn line_at(copy: &Path, spot: Spot) -> Option<(PathBuf, String)> {
    let files = read_lines(copy)
        .into_iter()
        .filter(|(file, lines)| !lines.is_empty() && !file.ends_with(".env"));
    let (file, lines) = nth(files, spot.file)?;
    Some((file, nth(lines, spot.line)?))
}

/// `new` has its line endings, and `line` has not. In a hook's file, each line is a command.
fn replace(file: &Path, line: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    let text = if file.extension().is_some_and(|ending| ending == "json") {
        text.replacen(&as_handler(line), &new.lines().map(as_handler).collect::<String>(), 1)
    } else {
        text.replacen(&format!("{line}\n"), new, 1)
    };
    fs::write(file, text).unwrap();
}

fn as_handler(line: &str) -> String {
    format!("{{ \"type\": \"command\", \"command\": \"echo {line}\" }},\n")
}
