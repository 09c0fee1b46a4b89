//! The languages that are parsed. A new one needs a grammar crate, a file here, and a resolver of
//! its imports in `workflow/map`.

mod go;
mod java;
mod python;
mod rust;
mod script;

use super::grammar::Grammar;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    TypeScript,
    /// Also plain JavaScript and JSX, which the same grammar reads.
    Tsx,
    Rust,
    Go,
    Java,
}

impl Language {
    pub(crate) fn from_path(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" => Self::Python,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" | "js" | "jsx" | "mjs" | "cjs" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            _ => return None,
        })
    }

    pub(crate) fn parser_tables(self) -> tree_sitter::Language {
        match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
        }
        .into()
    }

    pub(crate) fn grammar(self) -> &'static dyn Grammar {
        match self {
            Self::Python => &python::Python,
            Self::TypeScript | Self::Tsx => &script::Script,
            Self::Rust => &rust::Rust,
            Self::Go => &go::Go,
            Self::Java => &java::Java,
        }
    }
}
