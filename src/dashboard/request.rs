//! The fields of an address or a form, and the part of a long list that they ask for.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::reply::Failure;
use crate::base::error::Error;
use crate::model::item::ItemId;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Params(BTreeMap<String, String>);

/// One page of a list.
#[derive(Serialize)]
pub(super) struct Paged<'a, T> {
    #[serde(skip)]
    pub items: &'a [T],
    field: &'static str,
    /// From 1.
    number: usize,
    pages: usize,
    total: usize,
}

impl Params {
    /// An empty field counts as absent.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    pub(super) fn require(&self, name: &str) -> Result<&str, Failure> {
        let missing = || Error::new(format!("the request has no `{name}`"));
        self.get(name).ok_or_else(|| Failure::new(StatusCode::BAD_REQUEST, missing()))
    }

    pub(super) fn item(&self) -> Result<ItemId, Failure> {
        let word = self.require("item")?;
        ItemId::parse(word)
            .ok_or_else(|| Failure::not_found(Error::new(format!("`{word}` names no item"))))
    }

    /// Fails unless the form's stamp is `current`.
    pub(super) fn require_fresh(
        &self,
        current: &str,
        subject: impl std::fmt::Display,
    ) -> Result<(), Failure> {
        if self.require("stamp")? == current { Ok(()) } else { Err(Failure::stale(subject)) }
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(super) fn page<'a, T>(&self, all: &'a [T], size: usize) -> Paged<'a, T> {
        self.page_in("page", all, size)
    }

    /// `field` holds the page's number. One past the end gives the last page.
    pub(super) fn page_in<'a, T>(
        &self,
        field: &'static str,
        all: &'a [T],
        size: usize,
    ) -> Paged<'a, T> {
        let pages = all.len().div_ceil(size).max(1);
        let number = self.get(field).and_then(|it| it.parse().ok()).unwrap_or(1).clamp(1, pages);
        let items = all.chunks(size).nth(number - 1).unwrap_or_default();
        Paged { items, field, number, pages, total: all.len() }
    }
}
