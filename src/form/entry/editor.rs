//! Edits a settings file's text, one entry at a time.

use serde_json::{Map, Value};

use super::json::Json;
use super::syntax::{IN_LIST, Syntax};
use super::toml::Toml;
use crate::base::error::Result;

pub(crate) struct Editor<'a> {
    syntax: Box<dyn Syntax + 'a>,
    text: String,
}

impl<'a> Editor<'a> {
    /// `file` is the file's name, which decides the format and is shown in errors.
    pub(crate) fn new(file: &'a str, text: &str) -> Self {
        let is_toml = std::path::Path::new(file).extension().is_some_and(|it| it == "toml");
        let syntax: Box<dyn Syntax> =
            if is_toml { Box::new(Toml(file)) } else { Box::new(Json(file)) };
        Self { syntax, text: text.to_owned() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn parse(&self) -> Result<Value> {
        self.syntax.parse(&self.text)
    }

    pub(crate) fn count_comments(&self) -> usize {
        self.syntax.count_comments(&self.text)
    }

    /// Changes an entry from `old` to `new`, touching only the keys that differ.
    pub(crate) fn replace(
        &mut self,
        pointer: &str,
        old: Option<&Value>,
        new: &Value,
    ) -> Result<()> {
        let Some(list) = list_of(pointer) else { return self.patch(&steps(pointer), old, new) };
        let old = old.map_or(&[][..], elements);
        let new = elements(new);
        let mut unpaired = new.iter().filter(|element| !old.contains(element));
        for element in old.iter().filter(|element| !new.contains(element)) {
            let Some(path) = self.path_of_element(list, element)? else { continue };
            match unpaired.next() {
                Some(new) if element.is_object() && new.is_object() => {
                    self.patch(&path, Some(element), new)?;
                }
                Some(new) => {
                    self.text = self.syntax.remove(&self.text, &path)?;
                    self.text = self.syntax.set(&self.text, &steps(pointer), new)?;
                }
                None => self.text = self.syntax.remove(&self.text, &path)?,
            }
        }
        for element in unpaired {
            self.text = self.syntax.set(&self.text, &steps(pointer), element)?;
        }
        Ok(())
    }

    /// Removes an entry whose value is `old`. If a comment would go with it, nothing changes and
    /// the result is `false`.
    pub(crate) fn remove(&mut self, pointer: &str, old: &Value) -> Result<bool> {
        let before = self.text.clone();
        if list_of(pointer).is_some() {
            self.replace(pointer, Some(old), &Value::Array(Vec::new()))?;
        } else {
            self.text = self.syntax.remove(&self.text, &steps(pointer))?;
        }
        let keeps_comments = self.count_comments() == self.syntax.count_comments(&before);
        if !keeps_comments {
            self.text = before;
        }
        Ok(keeps_comments)
    }

    /// Removes the empty tables and lists above `pointer` that lie at or below one of `created`.
    pub(crate) fn prune(&mut self, pointer: &str, created: &[String]) -> Result<()> {
        for above in containers(pointer).rev() {
            let is_ours =
                created.iter().any(|top| above == top || containers(above).any(|it| it == top));
            let value = self.parse()?.pointer(above).cloned().unwrap_or_default();
            let is_empty = value.as_object().is_some_and(Map::is_empty)
                || value.as_array().is_some_and(Vec::is_empty);
            if is_ours && is_empty {
                self.remove(above, &value)?;
            }
        }
        Ok(())
    }

    fn patch(&mut self, path: &[String], old: Option<&Value>, new: &Value) -> Result<()> {
        let (Some(Value::Object(old)), Value::Object(new)) = (old, new) else {
            if old != Some(new) {
                self.text = self.syntax.set(&self.text, path, new)?;
            }
            return Ok(());
        };
        let below = |key: &String| [path, std::slice::from_ref(key)].concat();
        for (key, value) in new {
            self.patch(&below(key), old.get(key), value)?;
        }
        for key in old.keys().filter(|key| !new.contains_key(*key)) {
            self.text = self.syntax.remove(&self.text, &below(key))?;
        }
        Ok(())
    }

    fn path_of_element(&self, list: &str, element: &Value) -> Result<Option<Vec<String>>> {
        let file = self.parse()?;
        let index =
            file.pointer(list).and_then(|list| elements(list).iter().position(|it| it == element));
        Ok(index.map(|index| steps(&format!("{list}/{index}"))))
    }
}

/// The pointer to the list, if `pointer` means elements of one.
pub(super) fn list_of(pointer: &str) -> Option<&str> {
    pointer.strip_suffix(IN_LIST)?.strip_suffix('/')
}

/// The pointers above one, outermost first.
pub(super) fn containers(pointer: &str) -> impl DoubleEndedIterator<Item = &str> {
    pointer.match_indices('/').filter(|(end, _)| *end > 0).map(|(end, _)| &pointer[..end])
}

pub(super) fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn steps(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}
