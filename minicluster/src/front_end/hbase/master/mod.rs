//! The active manager as HBase's master.
//!
//! Each change is one of the cluster's own table operations, asked for under the manager's lock, so a
//! deposed master changes nothing. A call returns when its [procedure](Master::procedure) is done.

mod listing;
mod namespaces;
mod publishing;
mod regions;
mod snapshots;
mod split_point;
mod status;
mod switches;
mod table_states;
mod tables;

use parking_lot::Mutex;

use super::catalog::Tables;
use super::exception::{Answer, Class};
use super::pb::{self, Flag, ServerName};
use super::wire::{Call, Reply};
use crate::client::Client;
use crate::front_end::procedures::Procedures;
use crate::rpc::Nonce;
use crate::schema::LockId;

pub(super) struct Master {
    name: ServerName,
    lock: LockId,
    tables: Tables,
    procedures: Procedures,
    /// The servers that it has seen alive.
    seen: Mutex<Vec<ServerName>>,
    /// Held while a table's state is copied to its znode, so that an older state cannot land last.
    publishing_state: tokio::sync::Mutex<()>,
}

impl Master {
    pub(super) fn new(name: ServerName, lock: LockId, tables: Tables) -> Self {
        let procedures = Procedures::new(tables.client.clone());
        Self {
            name,
            lock,
            tables,
            procedures,
            seen: Mutex::default(),
            publishing_state: Default::default(),
        }
    }

    async fn procedure<F: Future<Output = Answer<()>>>(
        &self,
        subject: impl ToString,
        nonce: Option<Nonce>,
        steps: impl FnOnce(Client) -> F,
    ) -> Answer<pb::Procedure> {
        // Java takes the id for a signed number.
        Ok(pb::Procedure { id: self.procedures.run(subject.to_string(), nonce, steps).await? >> 1 })
    }

    /// Returns nothing if `MasterService` has no such call here.
    pub(super) async fn call(&self, call: &Call) -> Answer<Option<Reply>> {
        self.confirm_lock().await?;
        let reply = self.dispatch(call).await;
        if reply.is_err() {
            self.confirm_lock().await?;
        }
        reply
    }

    /// This is the exception that sends both clients back to ZooKeeper.
    async fn confirm_lock(&self) -> Answer<()> {
        let confirmed = self.tables.zookeeper.confirm_or_halt(&self.lock).await;
        confirmed.map_err(|error| Class::ServerNotRunningYet.because(error))
    }

    async fn dispatch(&self, call: &Call) -> Answer<Option<Reply>> {
        let finished = pb::procedure_result::State::Finished.into();
        Ok(Some(match &call.method[..] {
            "IsMasterRunning" => Flag { value: true }.into(),
            // No procedure's id is handed out before it has succeeded.
            "getProcedureResult" => pb::ProcedureResult { state: finished, failure: None }.into(),
            "IsProcedureDone" => Flag { value: true }.into(),

            "CreateTable" => self.create_table(call.request()?).await?.into(),
            "DeleteTable" => self.delete_table(call.request()?).await?.into(),
            "EnableTable" => self.enable_table(call.request()?).await?.into(),
            "DisableTable" => self.disable_table(call.request()?).await?.into(),
            "truncateTable" => self.truncate_table(call.request()?).await?.into(),
            "ModifyTable" => self.modify_table(call.request()?).await?.into(),
            "AddColumn" => self.set_family(call.request()?, false).await?.into(),
            "ModifyColumn" => self.set_family(call.request()?, true).await?.into(),
            "DeleteColumn" => self.delete_family(call.request()?).await?.into(),
            "FlushTable" => self.flush_table(call.request()?).await?.into(),
            "ExecProcedure" => self.run_named_procedure(call.request()?).await?.into(),

            "GetTableNames" => self.table_names(call.request()?).await?.into(),
            "GetTableDescriptors" => self.table_schemas(call.request()?).await?.into(),
            "ListTableNamesByNamespace" => {
                listing::names(self.in_namespace(call.request()?).await?).into()
            }
            "ListTableDescriptorsByNamespace" => {
                listing::schemas(self.in_namespace(call.request()?).await?).into()
            }
            "ListTableNamesByState" => listing::names(self.in_state(call.request()?).await?).into(),
            "ListTableDescriptorsByState" => {
                listing::schemas(self.in_state(call.request()?).await?).into()
            }
            "GetTableState" => self.table_state(call.request()?).await?.into(),
            "GetSchemaAlterStatus" => self.alter_status(call.request()?).await?.into(),

            "CreateNamespace" => self.set_namespace(call.request()?, false).await?.into(),
            "ModifyNamespace" => self.set_namespace(call.request()?, true).await?.into(),
            "DeleteNamespace" => self.delete_namespace(call.request()?).await?.into(),
            "GetNamespaceDescriptor" => {
                let pb::NamespaceNameRequest { name, .. } = call.request()?;
                pb::NamespaceResponse { namespace: self.tables.namespace(&name).await? }.into()
            }
            "ListNamespaces" => {
                pb::NamespaceNames { names: self.tables.namespaces().await?.into_keys().collect() }
                    .into()
            }
            "ListNamespaceDescriptors" => pb::Namespaces {
                namespaces: self.tables.namespaces().await?.into_values().collect(),
            }
            .into(),

            "MoveRegion" => self.move_region(call.request()?).await?.into(),
            "SplitRegion" => self.split_region(call.request()?).await?.into(),
            "TruncateRegion" => self.truncate_region(call.request()?).await?.into(),
            "MergeTableRegions" => self.merge_regions(call.request()?).await?.into(),
            "Balance" => self.balance(call.request()?).await?.into(),

            "Snapshot" => self.take_snapshot(call.request()?).await?.into(),
            "IsSnapshotDone" => self.is_snapshot_done(call.request()?).await?.into(),
            "GetCompletedSnapshots" => self.snapshots().await?.into(),
            "RestoreSnapshot" => self.restore_snapshot(call.request()?).await?.into(),
            "DeleteSnapshot" => self.delete_snapshot(call.request()?).await?.into(),

            "GetClusterStatus" => pb::ClusterStatusResponse { status: self.status().await? }.into(),
            "GetProcedures" => self.running_procedures().await?.into(),
            "getLastMajorCompactionTimestamp" => {
                self.table_compacted(call.request()?).await?.into()
            }
            "getLastMajorCompactionTimestampForRegion" => {
                self.region_compacted(call.request()?).await?.into()
            }
            // There are no table locks, no server is ever decommissioned, and there are no quotas.
            "GetLocks" | "ListDecommissionedRegionServers" => pb::Empty {}.into(),
            "IsMasterInMaintenanceMode" | "IsRpcThrottleEnabled" => Flag { value: false }.into(),
            // The one capability is number 0, simple authentication.
            "getSecurityCapabilities" => pb::Number { value: 0 }.into(),
            // It counts the parents of splits and merges that it has removed, and none is ever left.
            "RunCatalogScan" => pb::Number { value: 0 }.into(),
            _ => return self.switch_call(call).await,
        }))
    }
}
