//! Calls about whole tables and regions, most of them to the active master.
//!
//! A change to a table is a *procedure*: the master answers with an id, and the client asks about that until it has
//! finished. The call carries a nonce, so one that is sent again, even to the next master, starts no second procedure.

use std::collections::BTreeSet;

use bytes::Bytes;
use prost::Message;
use tokio::time::Instant;

use crate::client::Client;
use crate::descriptor::TableDescriptor;
use crate::error::{Error, Result, error};
use crate::meta::{self, RegionLocation};
use crate::mutation::check_row;
use crate::retry::Retry;
use crate::transport::{Address, Method, Request};
use crate::wire::pb::procedure_result::State;
use crate::wire::pb::region_specifier::Kind;
use crate::wire::pb::{self, TableName};

/// Creates, lists and changes tables. Each operation returns when it is done.
#[derive(Clone, Debug)]
pub struct Admin {
    client: Client,
}

impl Admin {
    pub(crate) fn new(client: Client) -> Self {
        Self { client }
    }

    /// Creates a table with one region.
    pub async fn create_table(&self, table: &TableDescriptor) -> Result<()> {
        self.create_table_with_splits(table, [""; 0]).await
    }

    /// Creates a table in which each of the `splits` starts a further region.
    pub async fn create_table_with_splits(
        &self,
        table: &TableDescriptor,
        splits: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<()> {
        let splits: BTreeSet<_> =
            splits.into_iter().map(|row| Bytes::copy_from_slice(row.as_ref())).collect();
        check_name(&table.name)?;
        splits.iter().try_for_each(|row| check_row(row))?;
        let request = pb::CreateTableRequest {
            schema: table.message(),
            splits: splits.into_iter().collect(),
            nonce_group: self.client.nonce_group(),
            nonce: self.client.random(),
        };
        self.run_procedure(["create", &table.name], "CreateTable", &request).await
    }

    /// The names of all tables but HBase's own.
    pub async fn list_tables(&self) -> Result<Vec<String>> {
        let request = pb::TableNamesRequest::default();
        let pb::TableNames { names } =
            self.ask(["list", "the tables"], "GetTableNames", &request).await?;
        Ok(names.iter().map(TableName::to_string).collect())
    }

    /// A table's families and attributes.
    pub async fn describe_table(&self, name: &str) -> Result<TableDescriptor> {
        check_name(name)?;
        let request =
            pb::TableSchemasRequest { tables: vec![TableName::new(name)], ..Default::default() };
        let pb::TableSchemas { mut schemas } =
            self.ask(["describe", name], "GetTableDescriptors", &request).await?;
        schemas
            .pop()
            .map(TableDescriptor::of)
            .ok_or_else(|| error!(TableNotFound, "there is no table {name}"))
    }

    /// A table's regions in the order of their rows, as `hbase:meta` has them now.
    pub async fn regions(&self, table: &str) -> Result<Vec<RegionLocation>> {
        let mut retry = Retry::new(&self.client, "list the regions of", table);
        retry.run(|deadline| meta::list(&self.client, table, deadline)).await
    }

    /// Asks a region's server for a minor compaction, once. The server decides when to do it, and whether at all.
    pub async fn compact(&self, region: &RegionLocation) -> Result<()> {
        let Some((host, port)) = &region.server else {
            return Err(error!(
                Unavailable,
                "no server has the region {}",
                region.name.escape_ascii()
            ));
        };
        let name = pb::RegionSpecifier { kind: Kind::Name.into(), value: region.name.clone() };
        let message = pb::CompactRegionRequest { region: name, is_major: false, family: None };
        let (server, request) = (
            Address { host: host[..].into(), port: *port },
            Request::new(Method::COMPACT, &message),
        );
        let deadline = Instant::now() + self.client.timeout;
        self.client.transport().call::<()>(&server, &request, deadline).await.map(drop)
    }

    /// Whether a table is enabled. One that is on its way there is not.
    pub async fn is_table_enabled(&self, name: &str) -> Result<bool> {
        let pb::TableStateResponse { state } =
            self.ask(["ask for the state of", name], "GetTableState", &self.about(name)?).await?;
        Ok(state.state() == pb::table_state::State::Enabled)
    }

    /// Closes a table's regions. It has to be enabled.
    pub async fn disable_table(&self, name: &str) -> Result<()> {
        self.run_procedure(["disable", name], "DisableTable", &self.about(name)?).await
    }

    /// Opens a table's regions again. It has to be disabled.
    pub async fn enable_table(&self, name: &str) -> Result<()> {
        self.run_procedure(["enable", name], "EnableTable", &self.about(name)?).await
    }

    /// Empties a table, keeps its split points, and enables it. It has to be disabled.
    pub async fn truncate_table(&self, name: &str) -> Result<()> {
        let pb::TableRequest { table, nonce_group, nonce } = self.about(name)?;
        let request = pb::TruncateTableRequest { table, keeps_splits: true, nonce_group, nonce };
        self.run_procedure(["truncate", name], "truncateTable", &request).await
    }

    /// Deletes a table. It has to be disabled.
    pub async fn delete_table(&self, name: &str) -> Result<()> {
        self.run_procedure(["delete", name], "DeleteTable", &self.about(name)?).await?;
        self.client.forget_table(&TableName::new(name));
        Ok(())
    }

    fn about(&self, table: &str) -> Result<pb::TableRequest> {
        check_name(table)?;
        let (nonce_group, nonce) = (self.client.nonce_group(), self.client.random());
        Ok(pb::TableRequest { table: TableName::new(table), nonce_group, nonce })
    }

    async fn ask<M: Message + Default>(
        &self,
        [verb, object]: [&str; 2],
        method: &'static str,
        message: &impl Message,
    ) -> Result<M> {
        let request = Request::new(Method::master(method, false), message);
        Retry::new(&self.client, verb, object).run(|deadline| self.call(&request, deadline)).await
    }

    async fn run_procedure(
        &self,
        [verb, table]: [&str; 2],
        method: &'static str,
        message: &impl Message,
    ) -> Result<()> {
        let (start, mut retry) = (
            Request::new(Method::master(method, true), message),
            Retry::new(&self.client, verb, table),
        );
        let procedure: pb::Procedure = retry.run(|deadline| self.call(&start, deadline)).await?;
        let poll = Request::new(Method::master("getProcedureResult", false), &procedure);
        loop {
            let result =
                retry.run(|deadline| self.call::<pb::ProcedureResult>(&poll, deadline)).await;
            let result = result.map_err(|error| error.in_doubt_if(true))?;
            match (result.state(), result.failure) {
                (State::Finished, None) => return Ok(()),
                (State::Finished, Some(failure)) => {
                    return Err(Error::of_procedure(
                        &failure.exception.class,
                        &failure.exception.text,
                    ));
                }
                (State::Running, _) if retry.pause().await => {}
                (State::Running, _) => {
                    return Err(
                        retry.timed_out(error!(UnknownOutcome, "the master is still at it"))
                    );
                }
                (State::NotFound, _) => {
                    return Err(error!(
                        UnknownOutcome,
                        "the master has forgotten the procedure to {verb} {table}"
                    ));
                }
            }
        }
    }

    /// Makes one attempt at a call to the active master.
    async fn call<M: Message + Default>(
        &self,
        request: &Request<'_>,
        deadline: Instant,
    ) -> Result<M> {
        let (registry, transport) = (self.client.registry(), self.client.transport());
        let master = registry.master(transport, deadline).await?;
        let reply = transport.call(&master, request, deadline).await;
        reply.map(|reply| reply.message).inspect_err(|error| registry.note_failure(&master, error))
    }
}

/// HBase's own client refuses such a name. A server answers it with an exception that looks worth retrying.
pub(crate) fn check_name(name: &str) -> Result<()> {
    TableName::check(name).map_err(|cause| error!(InvalidInput, "{cause}"))
}
