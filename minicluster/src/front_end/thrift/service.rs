//! The methods of the service.
//!
//! Many come in variants, such as `getRow`, `getRowTs` and `getRowWithColumnsTs`. A variant has the same arguments in
//! the same order, with some left out, so one function serves them all and is told which it [`Has`].

use std::sync::Arc;

use minicluster_hbase_client::{Client, Table};

use super::arguments::{Arguments, Columns, Timestamp};
use super::exception::{Answer, Exception};
use super::scans::End;
use crate::cluster::NodeContext;
use crate::front_end::thrift_codec::{Field, Struct};
use crate::node::{Call, Node};
use crate::reading::Scanners;

pub(super) struct Gateway {
    pub(super) node: Node,
    pub(super) client: Client,
    pub(super) scanners: Arc<Scanners>,
}

/// The optional arguments that a variant has, as its name says.
#[derive(Clone, Copy)]
pub(super) struct Has {
    columns: bool,
    timestamp: bool,
}

impl Has {
    pub(super) fn columns(self, arguments: &mut Arguments) -> Columns {
        if self.columns { arguments.columns() } else { Columns::default() }
    }

    pub(super) fn timestamp(self, arguments: &mut Arguments) -> Timestamp {
        if self.timestamp { arguments.timestamp() } else { Timestamp::LATEST }
    }
}

impl Gateway {
    pub(super) fn new(context: &NodeContext) -> Self {
        let node = context.node().clone();
        // HBase's gateway keeps an idle scanner for twice as long as a region server does.
        let scanners = Scanners::with_lease(&node, 2 * node.config().scanner_lease);
        Self { node, client: context.hbase_client(), scanners }
    }

    /// Returns the body of the reply.
    pub(super) async fn call(&self, method: &str, arguments: Struct) -> Answer<Struct> {
        let has =
            Has { columns: method.contains("WithColumns"), timestamp: method.ends_with("Ts") };
        let args = Arguments::from(arguments);
        match method {
            "getTableNames" => returning(self.table_names().await),
            "getTableNamesWithIsTableEnabled" => returning(self.table_states().await),
            "getColumnDescriptors" => returning(self.families(args).await),
            "getTableRegions" => returning(self.regions(args).await),
            "isTableEnabled" => returning(self.is_table_enabled(args).await),
            "createTable" => void(self.create_table(args).await),
            "enableTable" => void(self.enable_table(args).await),
            "disableTable" => void(self.disable_table(args).await),
            "deleteTable" => void(self.delete_table(args).await),
            // HBase's gateway asks for a minor compaction in both cases.
            "compact" | "majorCompact" => void(self.compact(args).await),

            "get" => returning(self.get_cells(args, has, false).await),
            "getVer" | "getVerTs" => returning(self.get_cells(args, has, true).await),
            "getRow" | "getRowTs" | "getRowWithColumns" | "getRowWithColumnsTs" => {
                returning(self.get_row(args, has).await)
            }
            "getRows" | "getRowsTs" | "getRowsWithColumns" | "getRowsWithColumnsTs" => {
                returning(self.get_rows(args, has).await)
            }

            "mutateRow" | "mutateRowTs" => {
                void(self.mutate_row(args, has).await.map_err(Exception::caught))
            }
            "mutateRows" | "mutateRowsTs" => void(self.mutate_rows(args, has).await),
            "deleteAll" | "deleteAllTs" => void(self.delete_column(args, has).await),
            "deleteAllRow" | "deleteAllRowTs" => void(self.delete_row(args, has).await),
            "checkAndPut" => returning(self.check_and_put(args).await.map_err(Exception::caught)),
            "atomicIncrement" => returning(self.atomic_increment(args).await),
            "increment" => void(self.increment(args).await),
            "incrementRows" => void(self.increment_rows(args).await),
            "append" => returning(self.append(args).await),

            "scannerOpenWithScan" => returning(self.open_with_scan(args)),
            "scannerOpen" | "scannerOpenTs" => returning(self.open_at_row(args, has, End::OfTable)),
            "scannerOpenWithStop" | "scannerOpenWithStopTs" => {
                returning(self.open_at_row(args, has, End::AtStopRow))
            }
            "scannerOpenWithPrefix" => returning(self.open_at_row(args, has, End::OfPrefix)),
            "scannerGet" => returning(self.next_rows(args, Some(1)).await),
            "scannerGetList" => returning(self.next_rows(args, None).await),
            "scannerClose" => void(self.close_scanner(args)),

            "getThriftServerType" => returning(Ok(1_i32)),
            _ => Err(Exception::UnknownMethod),
        }
    }

    /// The table that the next argument names.
    pub(super) fn table(&self, args: &mut Arguments) -> Answer<Table> {
        Ok(self.client.table(&args.table_name()?))
    }
}

fn returning(result: Answer<impl Field>) -> Answer<Struct> {
    result.map(|result| Struct::default().with(0, result))
}

fn void(result: Answer<()>) -> Answer<Struct> {
    result.map(|()| Struct::default())
}

/// What traps take a call for.
pub(super) fn kind_of(method: &str) -> Call {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| method.starts_with(prefix));
    if is(&["scanner"]) {
        Call::Scan
    } else if is(&["mutate", "deleteAll", "checkAndPut", "atomicIncrement", "increment", "append"])
    {
        Call::Write
    } else if method == "get" || is(&["getVer", "getRow"]) {
        Call::Get
    } else {
        Call::Admin
    }
}
