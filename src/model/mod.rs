//! Skills, agents and platforms as values, and the parsers that make them. No I/O.

pub mod agent;
pub mod command;
pub mod copy_warning;
pub mod cost;
pub mod document;
pub(crate) mod evals;
pub mod frontmatter;
pub mod headless;
pub mod hook_protocol;
pub mod item;
pub mod name;
pub mod part;
pub mod platform;
pub mod platforms;
pub mod reference;
pub mod release_tag;
pub mod requirement;
pub mod revision;
pub mod risk;
pub mod skill;
pub mod slot;
pub mod tools;
pub mod warning;
pub mod yaml;
