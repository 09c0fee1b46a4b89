//! A string of a server's entry, in which `${NAME}` and `${NAME:-default}` stand for variables.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expandable(pub Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Variable(Variable),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable {
    pub name: String,
    pub default: Option<String>,
}

/// Variables that a host sets to the project's folder. Every host starts a server there.
const PROJECT_FOLDER: [&str; 2] = ["workspaceFolder", "CLAUDE_PROJECT_DIR"];

impl Expandable {
    /// Also reads the `${env:NAME}` of Cursor and VS Code. The error is a `${…}` that is no variable.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${")
            && let Some((inner, after)) = after.split_once('}')
        {
            literal += before;
            rest = after;
            let (name, default) = match inner.split_once(":-") {
                Some((name, default)) => (name, Some(default.to_owned())),
                None => (inner.strip_prefix("env:").unwrap_or(inner), None),
            };
            if PROJECT_FOLDER.contains(&name) {
                literal.push('.');
            } else if is_name(name) {
                pieces.push(Piece::Text(std::mem::take(&mut literal)));
                pieces.push(Piece::Variable(Variable { name: name.to_owned(), default }));
            } else {
                return Err(format!("${{{inner}}}"));
            }
        }
        pieces.push(Piece::Text(literal + rest));
        pieces.retain(|piece| *piece != Piece::Text(String::new()));
        Ok(Self(pieces))
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Variable(variable) => Some(variable),
            Piece::Text(_) => None,
        })
    }

    /// The name of the variable, if the string is `prefix` and one variable without a default.
    pub fn variable_after(&self, prefix: &str) -> Option<&str> {
        let variable = match &self.0[..] {
            [Piece::Variable(variable)] if prefix.is_empty() => variable,
            [Piece::Text(text), Piece::Variable(variable)] if text == prefix => variable,
            _ => return None,
        };
        variable.default.is_none().then_some(&variable.name)
    }

    /// The string with each variable as `spell` writes it.
    pub fn spell<E>(
        &self,
        mut spell: impl FnMut(&Variable) -> Result<String, E>,
    ) -> Result<String, E> {
        let spelled = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Variable(variable) => spell(variable),
        });
        spelled.collect()
    }

    /// One word for a POSIX shell, which expands the variables and nothing else.
    pub fn shell_word(&self) -> String {
        let quote = |text: &str| crate::base::text::single_quoted(text);
        let quoted = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => quote(text),
            Piece::Variable(Variable { name, default: None }) => format!("\"${name}\""),
            Piece::Variable(Variable { name, default: Some(default) }) => {
                let escape =
                    |c: char| if "\\\"$`".contains(c) { format!("\\{c}") } else { c.into() };
                format!("\"${{{name}:-{}}}\"", default.chars().map(escape).collect::<String>())
            }
        });
        if self.0.is_empty() { quote("") } else { quoted.collect() }
    }
}

/// Whether a shell could set a variable of this name.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
