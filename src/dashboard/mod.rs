//! `skillfoundry dashboard`: pages on 127.0.0.1 over the same operations as the command line.
//!
//! ```text
//! guard ─▶ routes ─▶ pages ─▶ html
//! ```
//!
//! A page takes no lock, uses no network and changes nothing of the user's. An action is a form,
//! which carries a stamp of what its page showed and is refused if that has changed.

mod app;
mod change;
mod guard;
mod html;
mod pages;
mod reply;
mod request;
mod routes;
mod site;
mod survey;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::sys::env::Env;
use app::App;
use guard::Guard;

pub(crate) const DEFAULT_PORT: u16 = 4317;

pub(crate) struct Server {
    listener: TcpListener,
    guard: Arc<Guard>,
}

impl Server {
    /// With port 0, the system picks a free one.
    pub(crate) fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            let message = match error.kind() {
                ErrorKind::AddrInUse => format!("port {port} is already in use"),
                _ => format!("cannot listen on port {port}: {error}"),
            };
            Error::new(message)
                .hint("choose another with `--port N`, or any free one with `--port 0`")
        })?;
        let guard = Arc::new(Guard::new(listener.local_addr()?.port()));
        Ok(Self { listener, guard })
    }

    /// The first page's address, with the token.
    pub(crate) fn address(&self) -> String {
        self.guard.address()
    }

    /// An address that works once. Other users can read a browser's command line.
    pub(crate) fn single_use_address(&self) -> String {
        self.guard.single_use_address()
    }

    /// Serves until the process ends. With `is_offline`, no action fetches either.
    pub(crate) fn serve(self, env: &Env, is_offline: bool) -> Result<()> {
        let app = Arc::new(App::new(env, is_offline));
        // The first page reports a registry that cannot be read.
        app.surveys.refresh(&site::all(env).unwrap_or_default());
        self.listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            Ok(axum::serve(listener, routes::router(app, self.guard)).await?)
        })
    }
}
