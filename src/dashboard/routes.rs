//! Each address with its handler. Handlers block, so they run off the server's thread.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Form, Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use serde_json::json;

use super::app::{App, Visit};
use super::guard::{self, Guard, MAX_BODY_BYTES};
use super::pages::{
    conflict, health, held, item, library, map, project, projects, review, run, runs, update,
};
use super::reply::{self, Failure, Reply};
use super::request::Params;
use super::site::{self, Site};
use crate::base::error::Error;

type Handler = fn(&Visit) -> reply::Response;

pub(super) fn router(app: Arc<App>, guard: Arc<Guard>) -> Router {
    Router::new()
        .route("/", page(projects::show))
        .route("/fetch", action(projects::fetch_all))
        .route("/project", page(project::show))
        .route("/project/undo", action(project::undo))
        .route("/update", page(update::show))
        .route("/update/fetch", action(update::fetch))
        .route("/update/apply", action(update::apply))
        .route("/library", page(library::show))
        .route("/library/item", page(item::show))
        .route("/library/restore", action(item::restore))
        .route("/library/switch", action(item::switch))
        .route("/review", page(review::show))
        .route("/review/settle", action(conflict::settle))
        .route("/review/accept", action(held::accept))
        .route("/review/remove", action(held::remove))
        .route("/review/proposal", action(review::decide))
        .route("/runs", page(runs::show))
        .route("/runs/run", page(run::show))
        .route("/runs/stop", action(run::stop))
        .route("/runs/delete", action(run::delete))
        .route("/runs/story", action(run::change_story))
        .route("/health", page(health::show))
        .route("/health/map", page(map::show))
        .route("/style.css", asset("text/css", include_str!("assets/style.css")))
        .route("/script.js", asset("text/javascript", include_str!("assets/script.js")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
        .fallback(page(|_| Err(Failure::not_found(Error::new("there is no such page")))))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(axum::middleware::from_fn_with_state(guard, guard::check))
        .with_state(app)
}

fn asset(media_type: &str, text: &'static str) -> MethodRouter<Arc<App>> {
    let headers = [(header::CONTENT_TYPE, format!("{media_type}; charset=utf-8"))];
    get(move || std::future::ready((headers.clone(), text)))
}

fn page(handler: Handler) -> MethodRouter<Arc<App>> {
    get(move |State(app), uri, Query(params)| call(app, handler, uri, params))
}

fn action(handler: Handler) -> MethodRouter<Arc<App>> {
    post(move |State(app), uri, Form(params)| call(app, handler, uri, params))
}

async fn call(app: Arc<App>, handler: Handler, uri: Uri, params: Params) -> Response {
    let work = move || answer(&app, handler, uri.path(), &params);
    let answered = tokio::task::spawn_blocking(work).await;
    answered.unwrap_or_else(|panic| internal_error(&panic))
}

fn answer(app: &App, handler: Handler, path: &str, params: &Params) -> Response {
    let sites = site::all(&app.env);
    let visit = Visit { app, params, sites: sites.as_deref().unwrap_or_default() };
    let reply = match &sites {
        Ok(_) => handler(&visit),
        Err(error) => Err(error.clone().into()),
    };
    match reply {
        Ok(Reply::Page { template, site, data }) => {
            render(&visit, path, template, site.as_deref(), &data)
        }
        Ok(Reply::Done { next, notice }) => {
            let separator = if next.contains('?') { '&' } else { '?' };
            let id = app.keep_notice(notice);
            Redirect::to(&format!("{next}{separator}notice={id}")).into_response()
        }
        Err(Failure { status, error, drafts }) => {
            let data = json!({ "status": status.as_u16(), "error": error, "drafts": drafts });
            let site = visit.site().ok();
            (status, render(&visit, path, "error.html", site.as_ref(), &data)).into_response()
        }
    }
}

fn render(
    visit: &Visit,
    path: &str,
    template: &str,
    site: Option<&Site>,
    data: &serde_json::Value,
) -> Response {
    let choices = visit.sites.iter().filter(|site| !site.is_gone);
    let choices = choices.map(|it| json!({ "id": it.id, "name": it.name, "path": it.path }));
    let context = json!({
        "path": path,
        "params": visit.params,
        "site": site,
        "sites": choices.collect::<Vec<_>>(),
        "notice": visit.params.get("notice").and_then(|id| visit.app.notice(id)),
        "page": data,
    });
    match visit.app.templates.render(template, &context) {
        Ok(html) => Html(html).into_response(),
        Err(error) => internal_error(&error),
    }
}

fn internal_error(error: &dyn std::error::Error) -> Response {
    let message = format!("This page failed, which is a bug in skillfoundry: {error}");
    (StatusCode::INTERNAL_SERVER_ERROR, message).into_response()
}
