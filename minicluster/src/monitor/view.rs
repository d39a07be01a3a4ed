//! The cluster's status and its events, with what the page needs beyond what programs get.

use minicluster_storage::RowRange;
use serde::Serialize;
use serde_json::{Value, json};

use super::text::{TabletName, show};
use crate::cluster::status::{self, EventRecord, Names, Survey, TabletRecord};
use crate::cluster::{MiniCluster, RemoteTrap};
use crate::node::Pass;
use crate::schema::{Extent, TableId};

/// How many of the passes that a trap holds are described.
const MAX_HELD: usize = 10;

pub(super) async fn status(cluster: &MiniCluster) -> Value {
    let Survey { status, tablets, serving, names } = cluster.survey().await;
    let name = |tablet: &Extent| TabletName::new(&status::name(&names, tablet.table), tablet);
    let mut view = json!(status);
    for (index, tablet) in tablets.iter().enumerate() {
        view["tablets"][index]["tablet"] = json!(name(tablet));
    }
    for (index, (node, serving)) in status.nodes.iter().zip(serving).enumerate() {
        let session = cluster.world().node(node.id).and_then(|node| node.session());
        let time_left = session.and_then(|session| cluster.zookeeper().time_left(session));
        view["nodes"][index]["tablets"] = json!(serving.iter().map(name).collect::<Vec<_>>());
        view["nodes"][index]["session_seconds_left"] =
            json!(time_left.map(|time| time.as_secs_f64()));
    }
    view["traps"] =
        cluster.remote_faults().traps().map(|trap| describe_trap(trap, &names)).collect();
    view
}

fn describe_trap(RemoteTrap { id, description, trap }: &RemoteTrap, names: &Names) -> Value {
    let held = trap.held();
    json!({
        "id": id,
        "description": description,
        "hits": trap.hits(),
        "is_used_up": trap.is_used_up(),
        "pauses": trap.pauses(),
        "held_count": held.len(),
        "held": held.iter().take(MAX_HELD).map(|pass| describe_pass(pass, names)).collect::<Vec<_>>(),
    })
}

/// Such as `client-2, calling tserver-0, table users, row ada`.
fn describe_pass(Pass { node, peer, table, row, path }: &Pass, names: &Names) -> String {
    let parts = [
        Some(node.to_string()),
        peer.map(|peer| format!("calling {peer}")),
        table.map(|table| format!("table {}", status::name(names, table))),
        row.as_ref().map(|row| format!("row {}", show(row))),
        path.as_ref().map(|path| format!("path {}", show(path.as_bytes()))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

#[derive(Serialize)]
pub(super) struct Event {
    /// Its `detail` has the tablet's name as the rest of the page has it.
    #[serde(flatten)]
    record: EventRecord,
    about: Option<TabletName>,
}

impl From<EventRecord> for Event {
    fn from(mut record: EventRecord) -> Self {
        let about =
            record.fields.tablet.take().map(|TabletRecord { table_id, table, start, end }| {
                let rows = RowRange::new(start, Some(end).filter(|end| !end.is_empty()));
                let table = match table_id {
                    TableId::METADATA => "metadata".into(),
                    _ => table.unwrap_or_else(|| format!("#{table_id}")),
                };
                let tablet = Extent { table: table_id, rows };
                let name = TabletName::new(&table, &tablet);
                record.detail = record.detail.replacen(&tablet.to_string(), &name.name, 1);
                name
            });
        Self { record, about }
    }
}
