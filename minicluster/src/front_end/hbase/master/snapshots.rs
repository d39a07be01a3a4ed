//! HBase's snapshots, which are the cluster's own.

use prost::Message;

use super::Master;
use crate::client::Client;
use crate::front_end::hbase::catalog::is_for_hbase;
use crate::front_end::hbase::exception::{Answer, Class};
use crate::front_end::hbase::pb::snapshot::Kind;
use crate::front_end::hbase::pb::{self, Flag, Procedure, Snapshot, SnapshotRequest, TableName};
use crate::rpc::Nonce;
use crate::rpc::proto::admin_request::TakeSnapshot;
use crate::schema::SnapshotRecord;

/// The layout that HBase 2 gives a snapshot. Clients only show the number.
const VERSION: i32 = 2;

fn nonce_of(request: &SnapshotRequest) -> Option<Nonce> {
    Nonce::new(request.nonce_group(), request.nonce())
}

fn describe(name: String, record: SnapshotRecord) -> Snapshot {
    let kept =
        record.description.and_then(|kept| Snapshot::decode(kept.0).ok()).unwrap_or_default();
    let time = if kept.time == 0 { record.time as i64 } else { kept.time };
    Snapshot { name, table: record.table, time, version: VERSION, ..kept }
}

fn has_expired(Snapshot { time, ttl, .. }: &Snapshot, now: u64) -> bool {
    *ttl > 0 && time.saturating_add(ttl.saturating_mul(1000)) < now as i64
}

impl Master {
    pub(super) async fn take_snapshot(
        &self,
        request: SnapshotRequest,
    ) -> Answer<pb::NamedProcedureResponse> {
        let (nonce, Snapshot { name, table, .. }) = (nonce_of(&request), &request.snapshot);
        let name_of_table = TableName::new(table).to_string();
        let request = &request;
        let steps = |last| async move {
            let is_new = self.tables.catalog().snapshot(name).await?.is_none();
            Class::SnapshotExists
                .unless(is_new, format_args!("there is a snapshot {name} already"))?;
            let found = self.tables.look_for(&TableName::new(table).to_string()).await?;
            let table = found.filter(|table| !table.is_system()).ok_or_else(|| {
                Class::SnapshotCreation
                    .because(format_args!("{table} does not exist, or is a system table"))
            })?;
            let mut kept = request.snapshot.clone();
            if table.is_disabled() {
                kept.set_kind(Kind::Disabled);
            }
            let (skip_flush, description) =
                (kept.kind() == Kind::SkipFlush, Some(kept.encode_to_vec().into()));
            Ok(table
                .open(&last)
                .take_snapshot(TakeSnapshot { name: name.clone(), skip_flush, description })
                .await?)
        };
        let procedure = self.procedure(name_of_table, nonce, steps).await?;
        let timeout = self.tables.zookeeper.node().config().operation_timeout.as_millis() as i64;
        // A client that sends no nonce knows nothing of procedures, and asks whether the snapshot is done.
        Ok(pb::NamedProcedureResponse { timeout, procedure: nonce.map(|_| procedure.id) })
    }

    pub(super) async fn is_snapshot_done(&self, request: SnapshotRequest) -> Answer<Flag> {
        let name = &request.snapshot.name;
        let exists = self.tables.catalog().snapshot(name).await?.is_some();
        Class::UnknownSnapshot.unless(exists, format_args!("there is no snapshot {name}"))?;
        Ok(Flag { value: true })
    }

    pub(super) async fn snapshots(&self) -> Answer<pb::Snapshots> {
        let snapshots = self.tables.catalog().snapshots().await?.into_iter();
        let snapshots = snapshots.filter(|(_, snapshot)| is_for_hbase(&snapshot.settings));
        Ok(pb::Snapshots { snapshots: snapshots.map(|(name, it)| describe(name, it)).collect() })
    }

    /// Restores the table that the request names, or clones the snapshot if there is no such table.
    pub(super) async fn restore_snapshot(&self, request: SnapshotRequest) -> Answer<Procedure> {
        let (name, target) = (&request.snapshot.name, &TableName::new(&request.snapshot.table));
        let steps = |last: Client| async move {
            let snapshot = describe(name.clone(), self.tables.catalog().find_snapshot(name).await?);
            let now = self.tables.zookeeper.node().world().data_time().millis;
            Class::SnapshotExpired
                .unless(!has_expired(&snapshot, now), format_args!("{name} has expired"))?;
            let Some(table) = self.tables.look_for(&target.to_string()).await? else {
                self.tables.namespace(&target.namespace).await?;
                return Ok(last.clone_as(name, &target.to_string()).await.map(drop)?);
            };
            Class::TableExists.unless(table.record.name == snapshot.table, target)?;
            table.require_disabled()?;
            Ok(last.restore_snapshot(name).await.map(drop)?)
        };
        self.table_procedure(target, nonce_of(&request), steps).await
    }

    pub(super) async fn delete_snapshot(&self, request: SnapshotRequest) -> Answer<pb::Empty> {
        self.tables.client.delete_snapshot(&request.snapshot.name).await?;
        Ok(pb::Empty {})
    }
}
