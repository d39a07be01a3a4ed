//! The monitor: a page that shows the cluster and causes faults in it, every command as JSON under [`v1`],
//! and metrics for Prometheus.
//!
//! It runs on the observer's node, so it answers under any fault and ends with the cluster. The page in
//! `page/` is served as it is written, and asks for nothing but [`api`] and [`v1`].

mod api;
mod data;
mod guard;
mod metrics;
#[cfg(test)]
mod openapi;
mod text;
mod v1;
mod view;

use std::net::SocketAddr;

use axum::http::header::CONTENT_TYPE;
use axum::middleware;
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;

use crate::cluster::MiniCluster;
use crate::error::Result;

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each file of the page: its path, its type and its text.
const PAGE: [(&str, &str, &str); 13] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/api.js", SCRIPT, include_str!("page/api.js")),
    ("/cell.js", SCRIPT, include_str!("page/cell.js")),
    ("/data.js", SCRIPT, include_str!("page/data.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/nodes.js", SCRIPT, include_str!("page/nodes.js")),
    ("/panels.js", SCRIPT, include_str!("page/panels.js")),
    ("/sample.js", SCRIPT, include_str!("page/sample.js")),
    ("/story.js", SCRIPT, include_str!("page/story.js")),
    ("/traps.js", SCRIPT, include_str!("page/traps.js")),
];

impl MiniCluster {
    /// Serves a page that shows the cluster live and has buttons for its faults, every
    /// [command](crate::control) under `/v1`, and Prometheus metrics at `/metrics`. Returns the address.
    /// Port 0 picks a free one. It needs a real clock, and closes with the cluster.
    ///
    /// **Nobody is authenticated**: whoever reaches the port can read, write and break everything.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = minicluster::MiniCluster::builder().start().await?;
    /// let address = cluster.serve_monitor(([127, 0, 0, 1], 0))?;
    /// println!("open http://{address}");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If the cluster's runtime does not have I/O enabled.
    pub fn serve_monitor(&self, address: impl Into<SocketAddr>) -> Result<SocketAddr> {
        let observer = self.observer().clone();
        let (listener, address) = observer.bind("the monitor", address.into())?;
        let mut routes = v1::routes().route("/metrics", get(metrics::serve));
        for (path, kind, text) in PAGE {
            routes = routes.route(path, get(([(CONTENT_TYPE, kind)], text)));
        }
        let advertised = self.world().config.advertised_host.clone();
        let names = guard::Names { bound: address.ip(), advertised };
        let routes = routes
            .with_state(self.share())
            .nest("/api", api::routes(self))
            .layer(middleware::from_fn_with_state(names, guard::check));

        self.observer().accept(listener, move |stream| {
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
            observer.spawn(async move {
                if let Err(error) = connection.await {
                    tracing::debug!(%error, "a connection to the monitor failed");
                }
            });
        });
        Ok(address)
    }
}
