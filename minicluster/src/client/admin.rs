//! Operations on the cluster's tables and servers. The manager runs each change as a transaction.

use super::{Client, Goal, Table, TableName, TableOptions};
use crate::coordination::paths;
use crate::error::Result;
use crate::rpc::proto::AdminRequest;
use crate::rpc::proto::admin_request::{self as request, Operation, Plain};
use crate::rpc::validate_splits;
use crate::schema::{Alphabet, NodeId, TableId, TableRecord};

impl Client {
    /// Creates a table of one tablet, and waits until a server hosts it.
    pub async fn create_table(&self, name: &str) -> Result<Table> {
        self.create_table_with(name, TableOptions::new()).await
    }

    /// Creates a table, and waits until servers host all its tablets.
    pub async fn create_table_with(&self, name: &str, options: TableOptions) -> Result<Table> {
        Alphabet::Ascii.check_table_name(name)?;
        self.create_as(name, options).await
    }

    /// Like [`create_table_with`](Self::create_table_with), with any name that HBase allows.
    pub(crate) async fn create_as(&self, name: &str, options: TableOptions) -> Result<Table> {
        let TableOptions { splits, settings } = options;
        validate_splits(&splits)?;
        let create = request::CreateTable { splits, options: Some((&settings).into()) };
        let id = self.admin_by_name("create table", name, Operation::CreateTable(create)).await?;
        Ok(Table::new(self.clone(), TableName::new(id, name)))
    }

    /// Deletes a table and its data.
    pub async fn delete_table(&self, name: &str) -> Result<()> {
        let delete = Operation::DeleteTable(Plain {});
        self.admin_by_name("delete table", name, delete).await.map(drop)
    }

    /// Gives a table another name. Its tablets stay where they are, and open handles keep working.
    pub async fn rename_table(&self, from: &str, to: &str) -> Result<()> {
        Alphabet::Ascii.check_table_name(to)?;
        self.admin_by_name("rename table", from, Operation::RenameTable(to.into())).await.map(drop)
    }

    /// Moves tablets until no server has two more than another, and waits for them to arrive.
    pub async fn balance(&self) -> Result<()> {
        self.admin(Goal("balance", "the cluster"), None, Operation::Balance(Plain {}))
            .await
            .map(drop)
    }

    /// Moves a tablet server's tablets to others and has it exit, so that no log needs replaying. The
    /// last server cannot be stopped. [`restart`](crate::NodeHandle::restart) brings it back.
    pub async fn stop_server(&self, server: NodeId) -> Result<()> {
        let name = server.to_string();
        let target = Some(request::Target::Server(name.clone()));
        self.admin(Goal("stop", &name), target, Operation::StopServer(Plain {})).await.map(drop)
    }

    /// Opens a table that exists.
    pub async fn table(&self, name: &str) -> Result<Table> {
        let find = |_| self.router.catalog().find_table(name);
        let id = self.retry(&Goal("open table", name)).run(find).await?;
        Ok(Table::new(self.clone(), TableName::new(id, name)))
    }

    /// The metadata table, which has a row for each tablet of every other table. Only the cluster's
    /// own nodes may write to it.
    pub fn metadata_table(&self) -> Table {
        Table::new(self.clone(), TableName::metadata())
    }

    /// The names of all tables but the metadata table, sorted.
    pub async fn list_tables(&self) -> Result<Vec<String>> {
        Ok(self.table_records().await?.into_iter().map(|(_, table)| table.name).collect())
    }

    pub(crate) async fn table_records(&self) -> Result<Vec<(TableId, TableRecord)>> {
        let catalog = self.router.catalog();
        let list = |_| async move {
            let mut tables = Vec::new();
            for name in catalog.children(paths::NAMES).await? {
                let holder = catalog.visible_table(&name).await?;
                // It may have been renamed between the two reads.
                tables.extend(holder.map(|(id, table)| (id, TableRecord { name, ..table })));
            }
            Ok(tables)
        };
        self.retry(&Goal("list", "the tables")).run(list).await
    }

    pub(super) async fn admin_by_name(
        &self,
        verb: &'static str,
        name: &str,
        operation: Operation,
    ) -> Result<TableId> {
        Alphabet::AnyLanguage.check_table_name(name)?;
        self.admin(Goal(verb, name), Some(request::Target::Name(name.into())), operation).await
    }

    /// Has the active manager run `operation`. All attempts carry one token, so it runs once.
    pub(super) async fn admin(
        &self,
        goal: Goal<'_>,
        target: Option<request::Target>,
        operation: Operation,
    ) -> Result<TableId> {
        let (retry, world) = (self.retry(&goal), self.node().world());
        let request = &AdminRequest {
            envelope: None,
            token: self.token.unwrap_or_else(|| world.random()),
            retry_until: retry.deadline().map_or(0, |deadline| world.clock.to_wall(deadline)),
            target,
            operation: Some(operation),
        };
        let ask = |attempt| async move {
            let manager = self.router.catalog().active_manager().await?;
            let reply = self.router.rpc().call(manager, attempt, request.clone()).await;
            reply.map_err(|error| error.introduced("the active manager is"))
        };
        Ok(TableId(retry.run(ask).await?.table))
    }
}
