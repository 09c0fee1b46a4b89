//! What the server keeps between requests, and what a handler is given.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use super::html::Templates;
use super::reply::{Failure, Notice};
use super::request::Params;
use super::site::{self, Site};
use super::survey::Surveys;
use crate::base::error::Result;
use crate::engine::Sources;
use crate::source::git::Access;
use crate::sys::env::Env;
use crate::sys::random::random_id;

const MAX_NOTICES: usize = 32;

pub(super) struct App {
    pub env: Env,
    pub is_offline: bool,
    pub templates: Templates,
    pub surveys: Arc<Surveys>,
    /// By id, so that no address can put words on a page.
    notices: Mutex<VecDeque<(String, Notice)>>,
}

/// One request.
pub(super) struct Visit<'a> {
    pub app: &'a App,
    pub params: &'a Params,
    pub sites: &'a [Site],
}

impl App {
    pub(super) fn new(env: &Env, is_offline: bool) -> Self {
        Self {
            env: env.clone(),
            is_offline,
            templates: Templates::new(),
            surveys: Arc::default(),
            notices: Mutex::default(),
        }
    }

    /// Sources that may use the network. Nobody is there to type a password.
    pub(super) fn fetching_sources(&self) -> Sources {
        Sources::new(&self.env, Access { offline: self.is_offline, may_prompt: false }, None)
    }

    /// Returns the notice's id.
    pub(super) fn keep_notice(&self, notice: Notice) -> String {
        let id = random_id(8);
        let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        notices.push_front((id.clone(), notice));
        notices.truncate(MAX_NOTICES);
        id
    }

    pub(super) fn notice(&self, id: &str) -> Option<Notice> {
        let notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        notices.iter().find(|(known, _)| known == id).map(|(_, notice)| notice.clone())
    }
}

impl Visit<'_> {
    /// The project that the request must name.
    pub(super) fn site(&self) -> Result<Site, Failure> {
        site::find(&self.app.env, self.sites, self.params.require("project")?)
            .map_err(Failure::not_found)
    }

    pub(super) fn named_site(&self) -> Result<Option<Site>, Failure> {
        self.params.get("project").map(|_| self.site()).transpose()
    }

    pub(super) fn site_or_nearest(&self) -> Result<Site, Failure> {
        self.named_site()?.map_or_else(|| Ok(site::nearest(&self.app.env, self.sites)?), Ok)
    }

    /// The named project, or else all that are there.
    pub(super) fn scope(&self) -> Result<Vec<Site>, Failure> {
        let all = || self.sites.iter().filter(|site| !site.is_gone).cloned().collect();
        Ok(self.named_site()?.map_or_else(all, |site| vec![site]))
    }

    /// Where an action goes on to: `page` for all projects if its form was there, else for `site`.
    pub(super) fn back(&self, page: &str, site: &Site) -> String {
        if self.params.get("scope") == Some("all") { page.to_owned() } else { site.link(page) }
    }
}
