//! What the page asks for, in JSON. A GET changes nothing, and every request ends within [`TIMEOUT`].
//!
//! `page/api.js` has the other side of these types.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use zk_emulator as zk;

use super::text::{TabletName, show};
use super::{data, view};
use crate::client::{Client, Table, TableOptions};
use crate::cluster::MiniCluster;
use crate::control::hook::Hook;
use crate::control::{Command, EventQuery, Reply};
use crate::error::{ErrorKind, Result, error};
use crate::node::{Breakpoint, Call};
use crate::schema::{NodeId, NodeKind};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Short, since a browser shares six connections among all its tabs.
const EVENT_WAIT: Duration = Duration::from_secs(1);
const MAX_ZNODES: usize = 500;

struct Monitor {
    cluster: Arc<MiniCluster>,
    /// One for all requests, so that its cached locations lead it to a zombie as anyone's would.
    client: Client,
    /// Tells the page when another cluster has taken over the port.
    run: String,
}

pub(super) fn routes(cluster: &MiniCluster) -> Router {
    // Not from the seed, which would make two runs alike.
    let run = RandomState::new().hash_one(()).to_string();
    Router::new()
        .route("/status", get(status))
        .route("/events", get(events))
        .route("/znodes", get(znodes))
        .route("/points", get(points))
        .route("/rows", post(rows))
        .route("/row", post(row))
        .route("/tablet", post(tablet))
        .route("/act", post(act))
        .with_state(Arc::new(Monitor {
            cluster: cluster.share(),
            client: cluster.new_client(),
            run,
        }))
}

type Shared = State<Arc<Monitor>>;

/// A result, or else why there is none, as plain text.
type Answer<T> = Result<Json<T>, (StatusCode, String)>;

async fn answer<T>(work: impl Future<Output = Result<T>>, timeout_hint: &str) -> Answer<T> {
    let late = |_| Err(error!(TimedOut, "it has not ended after {TIMEOUT:?}{timeout_hint}"));
    tokio::time::timeout(TIMEOUT, work).await.unwrap_or_else(late).map(Json).map_err(|error| {
        let code = match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::TooLarge => StatusCode::BAD_REQUEST,
            _ => StatusCode::CONFLICT,
        };
        (code, error.to_string())
    })
}

async fn status(State(monitor): Shared) -> Json<Value> {
    let mut status = view::status(&monitor.cluster).await;
    status["run"] = json!(monitor.run);
    Json(status)
}

/// Where a trap can be armed.
async fn points() -> Json<Value> {
    let breakpoints: Vec<_> = Breakpoint::all().map(|it| it.to_string()).collect();
    let calls: Vec<_> = Call::all().map(|it| it.to_string()).collect();
    Json(json!({ "at": breakpoints, "call": calls }))
}

const READ_TIMEOUT_HINT: &str = "; a server that it needs may be paused, cut off or held by a trap";

async fn rows(State(monitor): Shared, Json(query): Json<data::Query>) -> Answer<data::Page> {
    answer(query.page(&monitor.client), READ_TIMEOUT_HINT).await
}

async fn row(State(monitor): Shared, Json(query): Json<data::Query>) -> Answer<Option<data::Row>> {
    answer(query.row(&monitor.client), READ_TIMEOUT_HINT).await
}

async fn tablet(State(monitor): Shared, Json(query): Json<data::Query>) -> Answer<TabletName> {
    answer(query.tablet(&monitor.client), READ_TIMEOUT_HINT).await
}

#[derive(Deserialize)]
struct Position {
    from: u64,
}

async fn events(
    State(monitor): Shared,
    Query(Position { from }): Query<Position>,
) -> Json<Vec<view::Event>> {
    let query = EventQuery::since(from).wait(EVENT_WAIT);
    match monitor.cluster.execute(Command::Events(query)).await {
        Ok(Reply::Events { events, .. }) => Json(events.into_iter().map(Into::into).collect()),
        _ => Json(Vec::new()),
    }
}

#[derive(Deserialize)]
struct Filter {
    #[serde(default)]
    containing: String,
}

/// The first of `total` nodes, each parent before its children.
#[derive(Serialize)]
struct Tree {
    total: usize,
    znodes: Vec<Znode>,
}

#[derive(Serialize)]
struct Znode {
    path: String,
    data: String,
    is_ephemeral: bool,
}

async fn znodes(State(monitor): Shared, Query(filter): Query<Filter>) -> Json<Tree> {
    let mut all = monitor.cluster.zookeeper().dump();
    all.retain(|znode| matches(&znode.path, &filter.containing));
    all.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
    let describe = |zk::Znode { path, data, stat, .. }| Znode {
        path,
        data: show(&data.unwrap_or_default()),
        is_ephemeral: stat.ephemeral_owner.is_some(),
    };
    Json(Tree {
        total: all.len(),
        znodes: all.into_iter().take(MAX_ZNODES).map(describe).collect(),
    })
}

/// A filter that ends in a node's name, such as `tserver-1`, does not match `tserver-10`.
fn matches(path: &str, filter: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let ends_in_node =
        filter.ends_with(is_digit) && filter.trim_end_matches(is_digit).ends_with('-');
    path.match_indices(filter)
        .any(|(at, _)| !(ends_in_node && path[at + filter.len()..].starts_with(is_digit)))
}

/// What a button does: a [`Command`], or a read or a write through the page's client.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Apply(Hook),
    AddManager,
    AddTabletServer,
    AddScanServer,
    /// Leaves a table that exists as it is.
    EnsureTable {
        name: String,
        splits: Vec<String>,
    },
    Get(Place),
    Put(Place, String),
}

/// A cell, and the one server to ask about it, if the client is not to find its own way.
#[derive(Deserialize)]
struct Place {
    table: String,
    row: String,
    family: String,
    qualifier: String,
    server: Option<NodeId>,
}

/// Answers with a cell's value, a new node's name or null.
async fn act(State(monitor): Shared, Json(action): Json<Action>) -> Answer<Option<String>> {
    let timeout_hint = if matches!(action, Action::Get(_)) {
        READ_TIMEOUT_HINT
    } else {
        ", and may yet take effect"
    };
    answer(monitor.perform(action), timeout_hint).await
}

impl Monitor {
    async fn perform(&self, action: Action) -> Result<Option<String>> {
        let add = |kind| self.execute(Command::AddNode { kind, group: None });
        match action {
            Action::Apply(hook) => self.execute(hook.into()).await,
            Action::AddManager => add(NodeKind::Manager).await,
            Action::AddTabletServer => add(NodeKind::TabletServer).await,
            Action::AddScanServer => add(NodeKind::ScanServer).await,
            Action::EnsureTable { name, splits } => {
                match self.client.create_table_with(&name, TableOptions::new().splits(splits)).await
                {
                    Err(error) if error.kind() != ErrorKind::TableExists => Err(error),
                    _ => Ok(None),
                }
            }
            Action::Get(at) => {
                let value = self.table(&at).await?.get(at.row, at.family, at.qualifier).await?;
                Ok(value.as_deref().map(show))
            }
            Action::Put(at, value) => {
                self.table(&at).await?.put(at.row, at.family, at.qualifier, value).await?;
                Ok(None)
            }
        }
    }

    async fn execute(&self, command: Command) -> Result<Option<String>> {
        match self.cluster.execute(command).await? {
            Reply::Node { node } => Ok(Some(node.to_string())),
            _ => Ok(None),
        }
    }

    async fn table(&self, place: &Place) -> Result<Table> {
        match place.server {
            Some(server) => self.client.pinned_to(server).table(&place.table).await,
            None => self.client.table(&place.table).await,
        }
    }
}
