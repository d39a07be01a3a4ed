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
use zk_emulator as zk;

use crate::client::{Client, Table, TableOptions};
use crate::cluster::MiniCluster;
use crate::cluster::status::{EventRecord, Status};
use crate::control::hook::Hook;
use crate::control::{Command, EventQuery, Reply};
use crate::error::{ErrorKind, Result, error};
use crate::schema::{NodeId, NodeKind};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Short, since a browser shares six connections among all its tabs.
const EVENT_WAIT: Duration = Duration::from_secs(1);
const MAX_ZNODES: usize = 500;
const MAX_SHOWN_BYTES: usize = 1024;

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
        .route("/act", post(act))
        .with_state(Arc::new(Monitor {
            cluster: cluster.share(),
            client: cluster.new_client(),
            run,
        }))
}

#[derive(Serialize)]
struct Snapshot {
    run: String,
    #[serde(flatten)]
    status: Status,
}

async fn status(State(monitor): State<Arc<Monitor>>) -> Json<Snapshot> {
    Json(Snapshot { run: monitor.run.clone(), status: monitor.cluster.status().await })
}

#[derive(Deserialize)]
struct Position {
    from: u64,
}

async fn events(
    State(monitor): State<Arc<Monitor>>,
    Query(Position { from }): Query<Position>,
) -> Json<Vec<EventRecord>> {
    let query = EventQuery::since(from).wait(EVENT_WAIT);
    match monitor.cluster.execute(Command::Events(query)).await {
        Ok(Reply::Events { events, .. }) => Json(events),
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

async fn znodes(State(monitor): State<Arc<Monitor>>, Query(filter): Query<Filter>) -> Json<Tree> {
    let mut all = monitor.cluster.zookeeper().dump();
    all.retain(|znode| znode.path.contains(&filter.containing));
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

/// The start of `bytes`, with escapes for what is not printable text.
fn show(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes[..bytes.len().min(MAX_SHOWN_BYTES)].utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\'' => text.push(character),
                _ => text.extend(character.escape_debug()),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    if bytes.len() > MAX_SHOWN_BYTES {
        text += &format!("… ({} bytes)", bytes.len());
    }
    text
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

/// Answers with a cell's value, a new node's name or null; or else with why not, as plain text.
async fn act(
    State(monitor): State<Arc<Monitor>>,
    Json(action): Json<Action>,
) -> Result<Json<Option<String>>, (StatusCode, String)> {
    let outcome = tokio::time::timeout(TIMEOUT, monitor.perform(action)).await;
    let late =
        |_| Err(error!(TimedOut, "it has not ended after {TIMEOUT:?}, and may yet take effect"));
    outcome.unwrap_or_else(late).map(Json).map_err(|error| {
        let code = match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::TooLarge => StatusCode::BAD_REQUEST,
            _ => StatusCode::CONFLICT,
        };
        (code, error.to_string())
    })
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
