//! The manager's RPCs. A client's request becomes a transaction, which the reply waits for.

use std::future::ready;
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::Manager;
use crate::error::{ErrorKind, Result, error};
use crate::rpc::proto::admin_request::{self as request, Operation as Requested};
use crate::rpc::proto::{self, AdminReply, AdminRequest, CollectRequest, EmptyReply};
use crate::rpc::{Caller, Services, validate_row, validate_rows, validate_splits};
use crate::schema::record::Text;
use crate::schema::transaction::{Operation, Target};
use crate::schema::{Alphabet, NodeId, NodeKind, TableId, TableSettings, limits, successor};

/// For what an HBase client says of a snapshot. It shares a ZooKeeper node with the table's settings.
const MAX_DESCRIPTION_BYTES: usize = 4 << 10;

impl Manager {
    pub(super) fn services(self: &Arc<Self>) -> Services {
        Services::default().on(self, Self::admin).on(self, |manager, _, _: CollectRequest| {
            manager.collector.wake.notify_one();
            ready(Ok(EmptyReply::default()))
        })
    }

    async fn admin(self: Arc<Self>, caller: Caller, request: AdminRequest) -> Result<AdminReply> {
        // A zombie server has no say in the shape of a tablet that it has lost.
        if let Some(lock) = &caller.lock {
            self.zookeeper.confirm(lock).await?;
        }
        match self.run_request(caller, request).await {
            Ok(table) => Ok(AdminReply { envelope: None, table: table.0 }),
            // The next manager takes over whatever this one has recorded.
            Err(error) if error.kind() == ErrorKind::LockLost => {
                Err(error.into_kind(ErrorKind::Unavailable))
            }
            Err(error) => Err(error),
        }
    }

    async fn run_request(
        self: &Arc<Self>,
        caller: Caller,
        request: AdminRequest,
    ) -> Result<TableId> {
        let AdminRequest { token, retry_until, target, operation, .. } = request;
        let target = match target {
            Some(request::Target::Id(id)) => Target::Id(TableId(id)),
            Some(request::Target::Name(name)) => Target::Name(table_name(name)?),
            Some(request::Target::Server(name)) => Target::Server(tablet_server(&name)?),
            None => Target::Cluster,
        };
        let unknown = || error!(Unsupported, "this manager does not know the operation");
        let operation = operation.ok_or_else(unknown)?;
        check_target(&target, &operation)?;
        self.submit(&caller, token, retry_until, &target, self.accept(&caller, operation, &target))
            .await?;
        self.outcome(&caller, token).await
    }

    /// Checks an operation's arguments. Returns them as they are stored, with the rows concerned.
    async fn accept(
        &self,
        caller: &Caller,
        operation: Requested,
        target: &Target,
    ) -> Result<(Operation, RowRange)> {
        let mut rows = RowRange::all();
        let operation = match operation {
            Requested::CreateTable(request::CreateTable { splits, options }) => {
                let settings = self.settings(options.unwrap_or_default())?;
                validate_splits(&splits)?;
                let splits = self.stage(splits).await?;
                Operation::CreateTable { name: target.to_string(), settings, splits }
            }
            Requested::CloneTable(request::CloneTable { name, options }) => {
                let settings = self.settings(options.unwrap_or_default())?;
                Operation::CloneTable { name: table_name(name)?, settings }
            }
            Requested::DeleteTable(_) => Operation::DeleteTable,
            Requested::RenameTable(to) => Operation::RenameTable { to: table_name(to)? },
            Requested::DisableTable(_) => Operation::DisableTable,
            Requested::EnableTable(_) => Operation::EnableTable,
            Requested::AlterTable(options) => {
                Operation::AlterTable { settings: self.settings(options)? }
            }
            Requested::Split(request::Split { rows: splits }) => {
                validate_splits(&splits)?;
                rows = span(&splits);
                Operation::Split { splits: self.stage(splits).await? }
            }
            Requested::Merge(range) => {
                rows = range.into();
                Operation::Merge
            }
            Requested::DeleteRows(range) => {
                rows = range.into();
                Operation::DeleteRows
            }
            Requested::Import(request::Import { directory, stamp_time, files }) => {
                let is_verbatim = !files.is_empty() && caller.lock.is_some();
                let files = match is_verbatim {
                    true => files.into_iter().map(Bytes::from).collect(),
                    false => self.list_input(&directory).await?,
                };
                Operation::Import {
                    files: self.stage(files).await?,
                    stamps_time: stamp_time,
                    is_verbatim,
                }
            }
            Requested::MoveTablet(request::MoveTablet { row, server }) => {
                validate_row(TableId::METADATA, &row)?;
                rows = RowRange::row(row);
                Operation::MoveTablet { to: tablet_server(&server)? }
            }
            Requested::Balance(_) => Operation::Balance,
            Requested::StopServer(_) => Operation::StopServer,
            Requested::TakeSnapshot(request::TakeSnapshot { name, skip_flush, description }) => {
                let size = description.as_ref().map_or(0, Bytes::len);
                limits::check("snapshot's description", size, MAX_DESCRIPTION_BYTES)?;
                let (snapshot, description) = (snapshot_name(name)?, description.map(Text));
                Operation::TakeSnapshot { snapshot, flushes: !skip_flush, description }
            }
            Requested::CloneSnapshot(name) => {
                Operation::CloneSnapshot { snapshot: snapshot_name(name)? }
            }
            Requested::RestoreSnapshot(name) => {
                Operation::RestoreSnapshot { snapshot: snapshot_name(name)? }
            }
            Requested::DeleteSnapshot(name) => {
                Operation::DeleteSnapshot { snapshot: snapshot_name(name)? }
            }
        };
        validate_rows(&rows)?;
        Ok((operation, rows))
    }

    fn settings(&self, options: proto::TableOptions) -> Result<TableSettings> {
        let settings = TableSettings::from(options);
        settings.validate()?;
        self.node.config().iterators.check(&settings.iterators)?;
        Ok(settings)
    }
}

fn check_target(target: &Target, operation: &Requested) -> Result<()> {
    use Requested::*;
    let fits = match (operation, target) {
        (CreateTable(_) | CloneSnapshot(_), _) => matches!(target, Target::Name(_)),
        (Balance(_) | DeleteSnapshot(_), _) => matches!(target, Target::Cluster),
        (StopServer(_), _) => matches!(target, Target::Server(_)),
        (MoveTablet(_), Target::Id(_)) => true,
        (_, Target::Id(TableId::METADATA)) => {
            return Err(error!(
                InvalidInput,
                "the metadata table can only be flushed, compacted and moved"
            ));
        }
        _ => matches!(target, Target::Name(_) | Target::Id(_)),
    };
    fits.then_some(())
        .ok_or_else(|| error!(InvalidInput, "the operation does not apply to {target}"))
}

fn table_name(name: String) -> Result<String> {
    Alphabet::AnyLanguage.check_table_name(&name).map(|()| name)
}

fn snapshot_name(name: String) -> Result<String> {
    Alphabet::AnyLanguage.check("snapshot name", &name).map(|()| name)
}

fn tablet_server(name: &str) -> Result<NodeId> {
    match name.parse::<NodeId>()? {
        id if id.kind() == NodeKind::TabletServer => Ok(id),
        id => Err(error!(InvalidInput, "{id} is not a tablet server")),
    }
}

/// The least range with all of `rows`, and with the successor of each, where an inclusive split starts a tablet.
fn span(rows: &[Bytes]) -> RowRange {
    match rows.iter().min().zip(rows.iter().max()) {
        Some((first, last)) => (first..=&successor(last)).into(),
        None => RowRange::empty(),
    }
}
