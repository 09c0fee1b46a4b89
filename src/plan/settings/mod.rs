//! Our entries in a host's JSON or TOML settings. All else in the file stays, comments included.

mod json;
mod toml;

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::base::error::Result;
use crate::base::text;
use crate::render;
use crate::state::lock::Fragment;

/// Each of our entries has this in its pointer or its value.
const OUR_NAME: &str = "skillfoundry";
/// The last step of a pointer to an element of a list.
const IN_LIST: &str = "-";

#[derive(Debug, Default)]
pub(crate) struct Wanted {
    /// What a new file needs beside the entries.
    pub start: Map<String, Value>,
    /// By JSON pointer.
    pub entries: BTreeMap<String, Value>,
}

/// A file once our entries are as wanted.
pub(crate) struct Settled {
    /// `None` if the file is not to exist.
    pub text: Option<String>,
    /// By pointer. A fragment's `gap` is the outermost table or list that we made for it.
    pub fragments: BTreeMap<String, Fragment>,
    pub notes: Vec<String>,
}

/// The edits that both formats allow. An element of a list is named by its index.
trait Syntax {
    fn read(&self, text: &str) -> Result<Value>;
    /// Makes whatever leads to `path`.
    fn insert(&self, text: &str, path: &[&str], value: &Value) -> Result<String>;
    fn remove(&self, text: &str, path: &[&str]) -> Result<String>;
}

pub(crate) fn settle(
    name: &str,
    file: Option<&str>,
    recorded: &BTreeMap<&str, &Fragment>,
    wanted: &Wanted,
) -> Result<Settled> {
    let syntax: &dyn Syntax =
        if name.ends_with(".toml") { &toml::Toml(name) } else { &json::Json(name) };
    let mut editor = Editor { syntax, text: file.unwrap_or("").to_owned() };
    let (mut fragments, mut notes) = (BTreeMap::new(), Vec::new());
    let created = file.is_none() || recorded.values().any(|fragment| fragment.created);
    let is_newer = |fragment: &&Fragment| fragment.renderer > render::VERSION;

    for (pointer, fragment) in recorded {
        let written = serde_json::from_str(&fragment.text).unwrap_or_default();
        let next = wanted.entries.get(*pointer);
        // A lock may come from anyone, and must not name the user's own settings as ours.
        let is_ours = pointer.contains(OUR_NAME) || fragment.text.contains(OUR_NAME);
        let stays = next.is_some_and(|next| *next == written || is_newer(fragment));
        if let Some((path, found)) = editor.find(pointer, &written)?.filter(|_| is_ours && !stays) {
            let was_removed = found == written && editor.remove(&path)?;
            notes.extend(
                (!was_removed).then(|| {
                    format!("our entry in `{}` has your edits, so it stays", shown(pointer))
                }),
            );
        }
    }
    for pointer in recorded.keys().filter(|pointer| !wanted.entries.contains_key(**pointer)) {
        editor.prune(pointer, |above| {
            recorded.values().any(|it| !it.gap.is_empty() && above.starts_with(&it.gap))
        })?;
    }
    for (key, value) in wanted.start.iter().filter(|_| file.is_none()) {
        editor.text = syntax.insert(&editor.text, &[key], value)?;
    }
    for (pointer, value) in &wanted.entries {
        let old = recorded.get(pointer.as_str()).copied();
        let mut gap = old.map(|old| old.gap.clone()).unwrap_or_default();
        match editor.find(pointer, value)? {
            Some((_, found)) if old.is_none() && found != *value => {
                notes.push(format!("it has an entry of its own in `{}`", shown(pointer)));
            }
            Some(_) => {}
            None => {
                let made = editor.first_absent(pointer)?;
                gap = if gap.is_empty() { made } else { gap };
                editor.text = syntax.insert(&editor.text, &steps(pointer), value)?;
            }
        }
        let ours = Fragment { renderer: render::VERSION, text: value.to_string(), gap, created };
        // Whether this checkout made the file must not change a lock that the team shares.
        let old = old.filter(|old| old.text == ours.text || is_newer(old));
        fragments.insert(pointer.clone(), old.cloned().unwrap_or(ours));
    }
    let is_left_empty = wanted.entries.is_empty() && created && editor.is_bare(&wanted.start)?;
    Ok(Settled { text: (!is_left_empty).then_some(editor.text), fragments, notes })
}

struct Editor<'a> {
    syntax: &'a dyn Syntax,
    text: String,
}

impl Editor<'_> {
    /// The pointer and the value of an entry, edited or not. In a list, its command marks it.
    fn find(&self, pointer: &str, ours: &Value) -> Result<Option<(String, Value)>> {
        let all = self.syntax.read(&self.text)?;
        let Some(list) = pointer.strip_suffix(IN_LIST).and_then(|it| it.strip_suffix('/')) else {
            return Ok(all.pointer(pointer).map(|found| (pointer.to_owned(), found.clone())));
        };
        let elements = all.pointer(list).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let ours_as_text = ours.to_string();
        let command = ours_as_text.split('"').find(|word| word.contains(OUR_NAME));
        let runs_it = |element: &Value| command.is_some_and(|it| element.to_string().contains(it));
        let index = elements.iter().position(|element| element == ours);
        let index = index.or_else(|| elements.iter().position(runs_it));
        Ok(index.map(|index| (format!("{list}/{index}"), elements[index].clone())))
    }

    /// Does nothing if a comment would go with it.
    fn remove(&mut self, pointer: &str) -> Result<bool> {
        let after = self.syntax.remove(&self.text, &steps(pointer))?;
        let keeps_comments = comment_marks(&after) == comment_marks(&self.text);
        if keeps_comments {
            self.text = after;
        }
        Ok(keeps_comments)
    }

    /// Removes the empty tables and lists that we made above an entry.
    fn prune(&mut self, pointer: &str, is_ours: impl Fn(&str) -> bool) -> Result<()> {
        for above in containers(pointer).rev().take_while(|above| is_ours(above)) {
            let is_empty = match self.syntax.read(&self.text)?.pointer(above) {
                Some(Value::Object(keys)) => keys.is_empty(),
                Some(Value::Array(elements)) => elements.is_empty(),
                _ => false,
            };
            if is_empty {
                self.remove(above)?;
            }
        }
        Ok(())
    }

    fn first_absent(&self, pointer: &str) -> Result<String> {
        let all = self.syntax.read(&self.text)?;
        Ok(containers(pointer).find(|above| all.pointer(above).is_none()).unwrap_or("").to_owned())
    }

    fn is_bare(&self, start: &Map<String, Value>) -> Result<bool> {
        let is_start = |(key, value): (&String, &Value)| start.get(key) == Some(value);
        let all = self.syntax.read(&self.text)?;
        Ok(comment_marks(&self.text) == 0
            && all.as_object().is_some_and(|keys| keys.iter().all(is_start)))
    }
}

/// Our entries hold none of these.
fn comment_marks(text: &str) -> usize {
    ["#", "//", "/*"].iter().map(|mark| text.matches(mark).count()).sum()
}

fn steps(pointer: &str) -> Vec<&str> {
    pointer.split('/').skip(1).collect()
}

/// The pointers above one, outermost first.
fn containers(pointer: &str) -> impl DoubleEndedIterator<Item = &str> {
    pointer.match_indices('/').filter(|(end, _)| *end > 0).map(|(end, _)| &pointer[..end])
}

fn shown(pointer: &str) -> String {
    text::one_line(&steps(pointer.trim_end_matches("/-")).join("."))
}
