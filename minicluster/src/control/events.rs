//! Reading the event log from a cursor, which is the index of the next event to read.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::VariantNames;
use tokio::time::{Instant, timeout_at};

use super::Reply;
use crate::cluster::MiniCluster;
use crate::cluster::status::EventRecord;
use crate::config::LONGEST_WAIT;
use crate::error::{Result, error, listed};
use crate::node::{Event, EventKind};
use crate::schema::{NodeId, NodeKind, json};

const EVENTS_PER_REPLY: usize = 1000;

/// Which events to read. By default there are none, and the reply has the cursor at the end of the log. Take
/// that before you cause something, and no event can be missed.
///
/// The starts and ends of clients are always left out, since each run of a command is a client.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct EventQuery {
    /// The cursor to read from. It is the end of the log by default.
    from: Option<u64>,
    /// Only events of these kinds, such as `TabletLoaded`.
    kinds: Vec<String>,
    /// Only this node's events.
    node: Option<NodeId>,
    /// Only events about a tablet of the table that has this name.
    table: Option<String>,
    /// How long to wait if no event matches yet.
    #[serde(rename = "wait_ms", with = "json::millis")]
    #[cfg_attr(test, schemars(with = "u64"))]
    wait: Duration,
}

impl EventQuery {
    /// The events from this cursor on. The first event of all has the index zero.
    pub fn since(cursor: u64) -> Self {
        Self { from: Some(cursor), ..Self::default() }
    }

    /// Only events of this kind, such as `TabletLoaded`, or of another that has been named.
    pub fn kind(mut self, kind: impl Into<String>) -> Self {
        self.kinds.push(kind.into());
        self
    }

    /// Only this node's events.
    pub fn node(self, node: NodeId) -> Self {
        Self { node: Some(node), ..self }
    }

    /// Only events about a tablet of the table that has this name.
    pub fn table(self, table: impl Into<String>) -> Self {
        Self { table: Some(table.into()), ..self }
    }

    /// If no event matches yet, waits this long for one.
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    pub(crate) fn longest_wait(&self) -> Duration {
        self.wait.min(LONGEST_WAIT)
    }

    fn selects(&self, Event { node, kind, .. }: &Event) -> bool {
        let is_start_or_end = matches!(kind, EventKind::Started | EventKind::Stopped { .. });
        !(is_start_or_end && node.kind() == NodeKind::Client)
            && self.node.is_none_or(|wanted| wanted == *node)
            && (self.kinds.is_empty() || self.kinds.iter().any(|name| name == <&str>::from(kind)))
    }
}

impl MiniCluster {
    pub(super) async fn find_events(&self, mut query: EventQuery) -> Result<Reply> {
        query.kinds.sort();
        query.kinds.dedup();
        if let Some(kind) = query.kinds.iter().find(|kind| !EventKind::VARIANTS.contains(&&***kind))
        {
            let known = listed(EventKind::VARIANTS);
            return Err(error!(
                InvalidInput,
                "there is no kind of event {kind:?}; there are {known}"
            ));
        }
        // A client's events outlast it.
        let node =
            query.node.filter(|id| !matches!(id.kind(), NodeKind::Client | NodeKind::Observer));
        node.map(|id| self.node(id)).transpose()?;
        let (log, deadline) = (&self.world().events, Instant::now() + query.longest_wait());
        let (mut next, mut missed) = (query.from.unwrap_or_else(|| log.end()), 0);
        loop {
            let changed = log.changed();
            let page = log.since(next, EVENTS_PER_REPLY);
            if let Some((first, last)) = page.first().zip(page.last()) {
                (next, missed) = (last.index + 1, missed + first.index - next);
            }
            let events = self.records(&page, &query);
            let is_at_end = page.len() < EVENTS_PER_REPLY;
            if !events.is_empty()
                || is_at_end
                    && (Instant::now() >= deadline || timeout_at(deadline, changed).await.is_err())
            {
                return Ok(Reply::Events { events, next, missed });
            }
        }
    }

    fn records(&self, events: &[Event], query: &EventQuery) -> Vec<EventRecord> {
        let mut names = BTreeMap::new();
        let mut records: Vec<_> =
            events.iter().filter(|it| query.selects(it)).map(EventRecord::from).collect();
        records.retain_mut(|record| {
            let Some(tablet) = &mut record.fields.tablet else { return query.table.is_none() };
            let id = tablet.table_id;
            tablet.table = names.entry(id).or_insert_with(|| self.table_name(id)).clone();
            query.table.is_none() || query.table == tablet.table
        });
        records
    }
}
