//! Working out from the log which skills each story used.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use crate::user::activity::{Event, Log, Record};

/// A skill that was loaded up to this long before a claim, as `implement-story` is, served the story.
const MAX_LEAD: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, Default)]
pub(super) struct Uses {
    pub loads: usize,
    pub last_load: Option<Timestamp>,
    /// Oldest first.
    pub stories: Vec<StoryEnd>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct StoryEnd {
    pub time: Timestamp,
    /// Its place in the log, which settles a tie in time.
    pub order: usize,
    pub passed: bool,
    /// `None` unless we ran the host, and it reported the tokens of every session.
    pub tokens: Option<u64>,
}

pub(super) fn by_skill(logs: &[Log]) -> HashMap<&str, Uses> {
    let mut uses = HashMap::new();
    for log in logs {
        let mut replay = Replay { uses, ..Replay::default() };
        for record in &log.records {
            replay.apply(record);
        }
        uses = replay.uses;
        for ((_, skill), end) in replay.ends {
            uses.entry(skill).or_default().stories.push(end);
        }
    }
    for skill in uses.values_mut() {
        skill.stories.sort_by_key(|story| (story.time, story.order));
    }
    uses
}

/// The state of one project, as its log is read from the start.
#[derive(Default)]
struct Replay<'a> {
    uses: HashMap<&'a str, Uses>,
    trees: HashMap<u32, WorkTree<'a>>,
    stories: HashMap<&'a str, OpenStory<'a>>,
    /// By story and skill. A story that is retried counts once, as it last ended.
    ends: HashMap<(&'a str, &'a str), StoryEnd>,
    /// How many times a story has ended.
    finished: usize,
}

#[derive(Default)]
struct WorkTree<'a> {
    /// When each skill was last loaded, since the last story ended here.
    loaded: HashMap<&'a str, Timestamp>,
    /// The loads since the last session ended. The running session will report them again.
    reported: HashSet<&'a str>,
}

#[derive(Default)]
struct OpenStory<'a> {
    /// Where it was claimed.
    tree: Option<u32>,
    skills: HashSet<&'a str>,
    session_tokens: Vec<Option<u64>>,
}

impl<'a> Replay<'a> {
    fn apply(&mut self, record: &'a Record) {
        match &record.event {
            Event::Load { skill } => {
                let tree = self.trees.entry(record.tree).or_default();
                tree.loaded.insert(skill, record.time);
                tree.reported.insert(skill);
                self.count_load(skill, record.time);
            }
            Event::Claim { story } => self.claim(story, record),
            Event::Session { story, skills, tokens, .. } => {
                self.count_unreported_loads(skills, record);
                if let Some(story) = story {
                    let open = self.stories.entry(story).or_default();
                    open.skills.extend(skills.iter().map(String::as_str));
                    open.session_tokens.push(*tokens);
                }
            }
            Event::Finish { story, passed } => self.finish(story, *passed, record),
            Event::Gate { .. } => {}
        }
    }

    fn count_load(&mut self, skill: &'a str, time: Timestamp) {
        let uses = self.uses.entry(skill).or_default();
        uses.loads += 1;
        uses.last_load = uses.last_load.max(Some(time));
    }

    fn count_unreported_loads(&mut self, skills: &'a [String], session: &Record) {
        let reported = std::mem::take(&mut self.trees.entry(session.tree).or_default().reported);
        for skill in skills.iter().filter(|skill| !reported.contains(skill.as_str())) {
            self.count_load(skill, session.time);
        }
    }

    fn claim(&mut self, story: &'a str, record: &Record) {
        let earlier = self.stories.entry(story).or_default().tree.replace(record.tree);
        // A claim after a lapsed lease goes on with the same work.
        if earlier != Some(record.tree) {
            let loaded = &mut self.trees.entry(record.tree).or_default().loaded;
            loaded.retain(|_, time| record.time.duration_since(*time) <= MAX_LEAD);
        }
    }

    fn finish(&mut self, story: &'a str, passed: bool, record: &Record) {
        let OpenStory { tree, mut skills, session_tokens } =
            self.stories.remove(story).unwrap_or_default();
        if let Some(tree) = self.trees.remove(&tree.unwrap_or(record.tree)) {
            skills.extend(tree.loaded.into_keys());
        }
        let sum = |total: Option<u64>, more: Option<u64>| Some(total?.saturating_add(more?));
        let tokens = session_tokens.into_iter().reduce(sum).flatten();
        self.finished += 1;
        let end = StoryEnd { time: record.time, order: self.finished, passed, tokens };
        for skill in skills {
            self.ends.insert((story, skill), end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each event is given with its minute and its work tree.
    fn log(events: Vec<(i64, u32, Event)>) -> [Log; 1] {
        let record = |(minute, tree, event)| Record {
            time: Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute),
            tree,
            event,
        };
        [Log { records: events.into_iter().map(record).collect(), damaged: 0 }]
    }

    fn load(skill: &str) -> Event {
        Event::Load { skill: skill.into() }
    }

    fn claim(story: &str) -> Event {
        Event::Claim { story: story.into() }
    }

    fn finish(story: &str, passed: bool) -> Event {
        Event::Finish { story: story.into(), passed }
    }

    fn session(story: &str, skill: &str, tokens: Option<u64>) -> Event {
        let skills = vec![skill.into()];
        Event::Session { host: "h".into(), story: Some(story.into()), skills, tokens }
    }

    fn ends(uses: &Uses) -> Vec<(bool, Option<u64>)> {
        uses.stories.iter().map(|end| (end.passed, end.tokens)).collect()
    }

    #[test]
    fn a_story_used_what_its_work_tree_loaded_during_it_or_just_before() {
        let logs = log(vec![
            (0, 1, load("yesterday")),
            (990, 1, load("before")),
            (1000, 1, claim("A")),
            (1001, 2, claim("B")),
            (1002, 1, load("during")),
            (1003, 1, load("during")),
            (1004, 2, load("elsewhere")),
            (2000, 1, claim("A")),
            (2001, 1, finish("A", true)),
            (2002, 1, claim("C")),
            (2003, 1, finish("C", false)),
            (2004, 1, finish("B", false)),
        ]);
        let uses = by_skill(&logs);
        assert_eq!(ends(&uses["yesterday"]), []);
        assert_eq!(ends(&uses["before"]), [(true, None)]);
        assert_eq!(ends(&uses["during"]), [(true, None)]);
        assert_eq!(ends(&uses["elsewhere"]), [(false, None)]);
        assert_eq!(uses["during"].loads, 2);
    }

    #[test]
    fn a_retried_story_counts_once() {
        let logs = log(vec![
            (0, 1, load("s")),
            (1, 1, finish("A", false)),
            (2, 1, load("s")),
            (3, 1, finish("A", true)),
        ]);
        assert_eq!(ends(&by_skill(&logs)["s"]), [(true, None)]);
    }

    #[test]
    fn sessions_add_up_and_a_load_that_a_hook_saw_too_counts_once() {
        let logs = log(vec![
            (0, 1, claim("A")),
            (1, 1, load("s")),
            (2, 1, session("A", "s", Some(100))),
            (3, 1, session("A", "s", Some(20))),
            (4, 9, finish("A", true)),
            (5, 2, session("B", "s", Some(7))),
            (6, 2, session("B", "other", None)),
            (7, 9, finish("B", true)),
        ]);
        let uses = by_skill(&logs);
        assert_eq!(uses["s"].loads, 3);
        assert_eq!(ends(&uses["s"]), [(true, Some(120)), (true, None)]);
    }
}
