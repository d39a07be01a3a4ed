//! The operations that a client asks for through `executeFateOperation`.
//!
//! A client sends that call again, to whichever manager is active, until it gets a reply. So the call does the whole
//! operation, as [steps](Manager::step) that each happen once, and a new manager needs no record of its own.

use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::Manager;
use crate::client::Client;
use crate::front_end::accumulo::catalog::{Table, User};
use crate::front_end::accumulo::connection::Request;
use crate::front_end::accumulo::exception::{Answer, Exception, TableFault};
use crate::front_end::accumulo::key::rows_between;
use crate::front_end::accumulo::properties::Properties;
use crate::rpc::Nonce;

/// `FateOperation` in `manager.thrift`.
#[derive(Clone, Copy, strum::FromRepr)]
#[repr(i32)]
enum Kind {
    Create,
    Clone,
    Delete,
    Rename,
    Online,
    Offline,
    Merge,
    DeleteRows,
    OldBulkImport,
    Compact,
    Import,
    Export,
    CancelCompactions,
    CreateNamespace,
    DeleteNamespace,
    RenameNamespace,
    BulkImport,
}

pub(super) struct Operation {
    pub(super) id: i64,
    pub(super) user: Arc<User>,
    pub(super) arguments: Vec<Bytes>,
    pub(super) options: Properties,
    /// Whether its client wants to know when it is done.
    pub(super) is_awaited: bool,
}

impl Operation {
    pub(super) fn bytes(&self, place: usize) -> Answer<&Bytes> {
        let missing =
            || TableFault::Other.because("", format_args!("the operation lacks argument {place}"));
        self.arguments.get(place).ok_or_else(missing)
    }

    pub(super) fn text(&self, place: usize) -> Answer<String> {
        self.bytes(place).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    pub(super) fn flag(&self, place: usize) -> Answer<bool> {
        self.bytes(place).map(|bytes| bytes.eq_ignore_ascii_case(b"true"))
    }
}

/// The rows after `start`, up to and including `end`.
pub(super) fn checked_rows(
    table: &str,
    start: Option<&[u8]>,
    end: Option<&[u8]>,
) -> Answer<RowRange> {
    match start.zip(end) {
        Some((start, end)) if start >= end => {
            Err(TableFault::BadRange.because(table, "start row must be less than end row"))
        }
        _ => Ok(rows_between(start, end)),
    }
}

impl Manager {
    pub(super) async fn execute(
        self: Arc<Self>,
        user: Arc<User>,
        mut request: Request,
    ) -> Answer<()> {
        let (id, kind, arguments, options) =
            (request.take(3)?, request.take(4)?, request.take(5)?, request.take(6)?);
        let operation =
            &Operation { id, user, arguments, options, is_awaited: !request.take::<bool>(7)? };
        match Kind::from_repr(kind) {
            Some(Kind::Create) => self.create_table(operation).await,
            Some(Kind::Clone) => self.clone_table(operation).await,
            Some(Kind::Delete) => self.delete_table(operation).await,
            Some(Kind::Rename) => self.rename_table(operation).await,
            Some(Kind::Online) => self.set_online(operation, true).await,
            Some(Kind::Offline) => self.set_online(operation, false).await,
            Some(Kind::Merge) => self.merge(operation).await,
            Some(Kind::DeleteRows) => self.delete_rows(operation).await,
            Some(Kind::Compact) => self.compact(operation).await,
            Some(Kind::CancelCompactions) => self.cancel_compactions(operation).await,
            Some(Kind::BulkImport) => self.bulk_import(operation).await,
            Some(Kind::CreateNamespace) => self.create_namespace(operation).await,
            Some(Kind::DeleteNamespace) => self.delete_namespace(operation).await,
            Some(Kind::RenameNamespace) => self.rename_namespace(operation).await,
            Some(Kind::OldBulkImport) => Err(Exception::unsupported(
                "the old bulk import; use importDirectory(directory).to(table).load()",
            )),
            Some(Kind::Import | Kind::Export) => {
                Err(Exception::unsupported("table export and import"))
            }
            None => Err(Exception::unsupported(format_args!("the table operation {kind}"))),
        }
    }

    /// The table that an operation's first argument stands for.
    pub(super) async fn table_of_operation(&self, mut request: Request) -> Answer<Table> {
        use Kind::*;
        let first = request.take::<Vec<String>>(5)?.into_iter().next().unwrap_or_default();
        match Kind::from_repr(request.take(4)?) {
            Some(Create | Delete | Rename | Merge | DeleteRows) => {
                self.catalog.table_named(&first).await
            }
            Some(Clone | Online | Offline | Compact | CancelCompactions | BulkImport) => {
                self.catalog.table_with_id(&first).await
            }
            _ => Err(TableFault::NotFound.of(first)),
        }
    }

    /// Runs the step with this `number`, unless an earlier attempt at the operation has begun its transaction. The
    /// step's checks belong inside it, since they may no longer hold by then.
    pub(super) async fn step<F: Future<Output = Answer<()>>>(
        &self,
        operation: &Operation,
        number: u64,
        step: impl FnOnce(Client) -> F,
    ) -> Answer<()> {
        let nonce = Nonce::new(operation.id.cast_unsigned(), number);
        self.procedures.run(operation.id.to_string(), nonce, step).await.map(drop)
    }
}
