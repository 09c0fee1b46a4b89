//! Which story starts next, and when the breaker trips. No I/O.

use std::collections::HashMap;

use super::log::StoryStatus;
use crate::workflow::story::{self, Status, Story};

/// How many stories may fail in the same way, with none landing in between.
const MAX_SAME_FAILURES: usize = 3;

pub(super) struct Schedule<'a> {
    stories: &'a [Story],
    /// `None` for a story that has not started.
    statuses: Vec<Option<StoryStatus>>,
    jobs: usize,
    failures: HashMap<String, usize>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(stories: &'a [Story], jobs: usize) -> Self {
        let status = |story: &Story| (story.status == Status::Done).then_some(StoryStatus::Done);
        Self {
            stories,
            statuses: stories.iter().map(status).collect(),
            jobs,
            failures: HashMap::new(),
        }
    }

    /// Takes the first story whose dependencies have landed, and that shares no file with a
    /// running one.
    pub(super) fn start_next(&mut self) -> Option<&'a Story> {
        let running: Vec<&Story> = self.with_status(Some(StoryStatus::Running)).collect();
        if running.len() >= self.jobs {
            return None;
        }
        let story = self.with_status(None).find(|story| {
            self.unmet_dependency(story).is_none()
                && !running
                    .iter()
                    .any(|it| story::files_overlap(&it.terms.files, &story.terms.files))
        })?;
        self.set(story, StoryStatus::Running);
        Some(story)
    }

    /// The story that is likely to start next, if the running ones land.
    pub(super) fn next_in_line(&self) -> Option<&'a Story> {
        let will_land =
            |at: usize| matches!(self.statuses[at], Some(StoryStatus::Done | StoryStatus::Running));
        self.with_status(None).find(|story| self.dependencies(story).into_iter().all(will_land))
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.statuses.contains(&Some(StoryStatus::Running))
    }

    /// Notes how a story ended, and returns whether that trips the breaker.
    pub(super) fn end(&mut self, story: &Story, status: StoryStatus, reason: &str) -> bool {
        self.set(story, status);
        match status {
            StoryStatus::Done => self.failures.clear(),
            StoryStatus::Failed => *self.failures.entry(signature(reason)).or_default() += 1,
            _ => {}
        }
        self.failures.values().any(|count| *count >= MAX_SAME_FAILURES) && self.has_open_stories()
    }

    fn has_open_stories(&self) -> bool {
        !self.is_idle() || self.with_status(None).any(|it| self.failed_dependency(it).is_none())
    }

    /// The stories that can never start in this run, each with the dependency that it waits for.
    pub(super) fn blocked(&self) -> impl Iterator<Item = (&'a Story, &'a Story)> {
        self.with_status(None).filter_map(|story| Some((story, self.failed_dependency(story)?)))
    }

    fn failed_dependency(&self, story: &Story) -> Option<&'a Story> {
        let mut seen = vec![false; self.stories.len()];
        let mut queue = self.dependencies(story);
        while let Some(at) = queue.pop() {
            match self.statuses[at] {
                Some(StoryStatus::Failed | StoryStatus::Blocked) => return Some(&self.stories[at]),
                None if !seen[at] => queue.extend(self.dependencies(&self.stories[at])),
                _ => {}
            }
            seen[at] = true;
        }
        None
    }

    fn unmet_dependency(&self, story: &Story) -> Option<usize> {
        self.dependencies(story)
            .into_iter()
            .find(|at| self.statuses[*at] != Some(StoryStatus::Done))
    }

    /// Those outside this run are left to the claim, which knows the whole project.
    fn dependencies(&self, story: &Story) -> Vec<usize> {
        let numbers = story.depends_on.iter().filter_map(|id| story::number_in(id));
        numbers
            .filter_map(|number| self.stories.iter().position(|it| it.number == number))
            .collect()
    }

    fn with_status(&self, wanted: Option<StoryStatus>) -> impl Iterator<Item = &'a Story> {
        let stories = self.stories.iter().zip(&self.statuses);
        stories.filter(move |(_, status)| **status == wanted).map(|(story, _)| story)
    }

    fn set(&mut self, story: &Story, status: StoryStatus) {
        if let Some(at) = self.stories.iter().position(|it| it.number == story.number) {
            self.statuses[at] = Some(status);
        }
    }
}

/// A failure without what differs from story to story: numbers, and quoted files and commands.
fn signature(reason: &str) -> String {
    reason.split('`').step_by(2).flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stories(lines: &[&str]) -> Vec<Story> {
        let parse = |(line, number): (&&str, u32)| {
            let text = format!("---\nid: {number}\n{line}\n---\n");
            Story::parse("docs/stories/p/s.md", text).unwrap()
        };
        lines.iter().zip(1..).map(parse).collect()
    }

    fn start_all(schedule: &mut Schedule) -> Vec<u32> {
        std::iter::from_fn(|| schedule.start_next()).map(|story| story.number).collect()
    }

    #[test]
    fn a_story_waits_for_dependencies_shared_files_and_a_free_job() {
        let all = stories(&[
            "files: [src/]",
            "files: [src/a]",
            "depends-on: [S1]",
            "files: [b]",
            "files: [c]",
        ]);
        let mut schedule = Schedule::new(&all, 2);
        assert_eq!(start_all(&mut schedule), [1, 4]);
        assert_eq!(schedule.next_in_line().map(|story| story.number), Some(2));
        schedule.end(&all[3], StoryStatus::Done, "");
        assert_eq!(start_all(&mut schedule), [5]);
        schedule.end(&all[4], StoryStatus::Done, "");
        assert_eq!(start_all(&mut schedule), [0; 0]);
        schedule.end(&all[0], StoryStatus::Done, "");
        assert_eq!(start_all(&mut schedule), [2, 3]);
    }

    #[test]
    fn a_failure_blocks_all_that_build_on_it() {
        let all = stories(&["", "depends-on: [1]", "depends-on: [2]", ""]);
        let mut schedule = Schedule::new(&all, 1);
        schedule.end(&all[0], StoryStatus::Failed, "no");
        let blocked: Vec<_> = schedule.blocked().map(|(a, b)| (a.number, b.number)).collect();
        assert_eq!(blocked, [(2, 1), (3, 1)]);
        assert_eq!(start_all(&mut schedule), [4]);
    }

    #[test]
    fn the_breaker_counts_like_failures_since_the_last_landing() {
        let all = stories(&[""; 8]);
        let mut schedule = Schedule::new(&all, 1);
        assert!(!schedule.end(&all[0], StoryStatus::Failed, "`a` failed in 1 s"));
        assert!(!schedule.end(&all[1], StoryStatus::Done, ""));
        assert!(!schedule.end(&all[2], StoryStatus::Failed, "`b` failed in 2 s"));
        assert!(!schedule.end(&all[3], StoryStatus::Failed, "`c` failed in 3 s"));
        assert!(!schedule.end(&all[4], StoryStatus::Failed, "no change"));
        assert!(schedule.end(&all[5], StoryStatus::Failed, "`d` failed in 40 s"));
    }
}
