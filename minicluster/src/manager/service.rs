//! The manager's RPC: turns a client's request into a transaction, and waits for it.

use std::sync::Arc;

use tonic::{Request, Response, Status};

use super::Manager;
use super::fate::{Operation, Target};
use crate::error::error;
use crate::rpc::proto::admin_request::{self as request, Operation as Requested};
use crate::rpc::proto::{AdminReply, AdminRequest, manager_server};
use crate::rpc::{Caller, serve, validate_row, validate_splits};
use crate::schema::record::Text;
use crate::schema::{NodeId, NodeKind, TableId, TableRecord, TableSettings};
use crate::{ErrorKind, Result};

#[tonic::async_trait]
impl manager_server::Manager for Manager {
    async fn admin(
        self: Arc<Self>,
        request: Request<AdminRequest>,
    ) -> Result<Response<AdminReply>, Status> {
        serve(&self.node, request, |caller, request| async {
            match self.run_request(caller, request).await {
                Ok(table) => Ok(AdminReply { envelope: None, table: table.0 }),
                // The next manager takes over whatever this one has recorded.
                Err(error) if error.kind() == ErrorKind::LockLost => {
                    Err(error.into_kind(ErrorKind::Unavailable))
                }
                Err(error) => Err(error),
            }
        })
        .await
    }
}

impl Manager {
    async fn run_request(
        self: &Arc<Self>,
        caller: Caller,
        request: AdminRequest,
    ) -> Result<TableId> {
        let AdminRequest { token, retry_until, table, operation, .. } = request;
        let target = match table {
            Some(request::Table::Id(id)) => Target::Id(TableId(id)),
            Some(request::Table::Name(name)) => {
                TableRecord::validate_name(&name)?;
                Target::Name(name)
            }
            None => return Err(error!(InvalidInput, "the request names no table")),
        };
        let operation = self.accept(&target, operation);
        self.submit(&caller, token, retry_until, &target, operation).await?;
        self.outcome(&caller, token).await
    }

    /// Checks an operation's arguments, and puts them in the form that is stored.
    async fn accept(&self, target: &Target, operation: Option<Requested>) -> Result<Operation> {
        let unknown = || error!(Unsupported, "this manager does not know the operation");
        Ok(match operation.ok_or_else(unknown)? {
            Requested::CreateTable(request::CreateTable { splits, options }) => {
                let Target::Name(name) = target.clone() else {
                    return Err(error!(InvalidInput, "a new table needs a name"));
                };
                let settings = TableSettings::from(options.unwrap_or_default());
                settings.validate()?;
                validate_splits(&splits)?;
                Operation::CreateTable { name, settings, splits: self.stage(splits).await? }
            }
            Requested::DeleteTable(_) if *target == Target::Id(TableId::METADATA) => {
                return Err(error!(InvalidInput, "the metadata table cannot be deleted"));
            }
            Requested::DeleteTable(_) => Operation::DeleteTable,
            Requested::MoveTablet(request::MoveTablet { row, server }) => {
                validate_row(TableId::METADATA, &row)?;
                let to: NodeId = server.parse()?;
                if to.kind() != NodeKind::TabletServer {
                    return Err(error!(InvalidInput, "{to} is not a tablet server"));
                }
                Operation::MoveTablet { row: Text(row), to }
            }
        })
    }
}
