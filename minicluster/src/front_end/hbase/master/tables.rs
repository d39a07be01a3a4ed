//! Creating, changing and deleting tables, with HBase's stricter rules about their states.

use minicluster_storage::RowRange;

use super::Master;
use crate::client::{Client, TableOptions};
use crate::front_end::hbase::catalog::Listed;
use crate::front_end::hbase::descriptor::{find_family, name_file_tracker};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::{self, Procedure, TableName, TableRequest, TableSchema};
use crate::rpc::Nonce;
use crate::rpc::proto::CompactRequest;
use crate::schema::TableSettings;

impl Master {
    pub(super) async fn create_table(&self, request: pb::CreateTableRequest) -> Answer<Procedure> {
        let pb::CreateTableRequest { mut schema, splits, nonce_group, nonce } = request;
        name_file_tracker(&mut schema);
        let (schema, name) = (&schema, &schema.name.to_string());
        self.table_procedure(&schema.name, Nonce::new(nonce_group, nonce), |last| async move {
            self.tables.namespace(&TableName::new(name).namespace).await?;
            let settings = TableSettings { declared_only: true, ..Default::default() }
                .described_by(schema, &self.tables.site)?;
            Class::TableExists.unless(Listed::system(name).is_none(), name)?;
            last.create_as(name, TableOptions { splits, settings }).await?;
            Ok(())
        })
        .await
    }

    pub(super) async fn delete_table(&self, request: TableRequest) -> Answer<Procedure> {
        self.change(&request.table, nonce_of(&request), |table, last| async move {
            table.require_disabled()?;
            Ok(last.delete_table(&table.record.name).await?)
        })
        .await
    }

    pub(super) async fn enable_table(&self, request: TableRequest) -> Answer<Procedure> {
        self.change(&request.table, nonce_of(&request), |table, last| async move {
            table.require_disabled()?;
            Ok(table.open(&last).enable().await?)
        })
        .await
    }

    pub(super) async fn disable_table(&self, request: TableRequest) -> Answer<Procedure> {
        self.change(&request.table, nonce_of(&request), |table, last| async move {
            table.require_enabled()?;
            Ok(table.open(&last).disable().await?)
        })
        .await
    }

    pub(super) async fn truncate_table(
        &self,
        request: pb::TruncateTableRequest,
    ) -> Answer<Procedure> {
        let pb::TruncateTableRequest { table, keeps_splits, nonce_group, nonce } = request;
        self.change(&table, Nonce::new(nonce_group, nonce), |table, last| async move {
            table.require_disabled()?;
            let handle = table.open(&self.tables.client);
            handle.truncate().await?;
            if !keeps_splits {
                handle.merge(..).await?;
            }
            Ok(table.open(&last).enable().await?)
        })
        .await
    }

    pub(super) async fn modify_table(&self, request: pb::ModifyTableRequest) -> Answer<Procedure> {
        let pb::ModifyTableRequest { table, schema, nonce_group, nonce } = request;
        self.change(&table, Nonce::new(nonce_group, nonce), |table, last| {
            self.alter(table, schema, last)
        })
        .await
    }

    /// Adds a family, or replaces one that `exists`.
    pub(super) async fn set_family(
        &self,
        request: pb::FamilyRequest,
        exists: bool,
    ) -> Answer<Procedure> {
        let pb::FamilyRequest { table, family, nonce_group, nonce } = request;
        self.change(&table, Nonce::new(nonce_group, nonce), |table, last| async move {
            let mut schema = without(table.schema(), &family.name, exists)?;
            schema.families.push(family);
            self.alter(table, schema, last).await
        })
        .await
    }

    pub(super) async fn delete_family(
        &self,
        request: pb::DeleteFamilyRequest,
    ) -> Answer<Procedure> {
        let pb::DeleteFamilyRequest { table, family, nonce_group, nonce } = request;
        self.change(&table, Nonce::new(nonce_group, nonce), |table, last| async move {
            let schema = without(table.schema(), &family, true)?;
            Class::InvalidFamilyOperation
                .unless(!schema.families.is_empty(), "a table's only family cannot be deleted")?;
            self.alter(table, schema, last).await
        })
        .await
    }

    async fn alter(&self, table: Listed, schema: TableSchema, last: Client) -> Answer<()> {
        let settings = table.record.settings.described_by(&schema, &self.tables.site)?;
        // HBase reopens the regions, which prunes what they hold in memory by the old settings.
        if table.record.settings.is_pruned() && !table.is_disabled() {
            table.open(&self.tables.client).flush().await?;
        }
        Ok(table.open(&last).alter(TableOptions { splits: Vec::new(), settings }).await?)
    }

    pub(super) async fn flush_table(&self, request: pb::FlushTableRequest) -> Answer<Procedure> {
        let table = self.tables.find(&request.table).await?;
        request
            .families
            .iter()
            .try_for_each(|family| table.record.settings.require_family(family))?;
        self.procedure(&request.table, None, |_| async {
            table.require_enabled()?;
            Ok(table.open(&self.tables.client).flush().await?)
        })
        .await
    }

    pub(super) async fn run_named_procedure(
        &self,
        request: pb::NamedProcedureRequest,
    ) -> Answer<pb::NamedProcedureResponse> {
        let pb::named_procedure_request::Description { signature, instance } = request.procedure;
        if signature != "flush-table-proc" {
            return Err(Exception::unsupported(format_args!("the procedure {signature}")));
        }
        self.flush_table(pb::FlushTableRequest {
            table: TableName::new(&instance),
            families: Vec::new(),
        })
        .await?;
        let timeout = self.tables.zookeeper.node().config().operation_timeout;
        Ok(pb::NamedProcedureResponse { timeout: timeout.as_millis() as i64, procedure: None })
    }

    /// A procedure on a user's table.
    pub(super) async fn change<F: Future<Output = Answer<()>>>(
        &self,
        name: &TableName,
        nonce: Option<Nonce>,
        steps: impl FnOnce(Listed, Client) -> F,
    ) -> Answer<Procedure> {
        let steps = |last| async {
            let table = self.tables.find(name).await?;
            Class::DoNotRetry
                .unless(!table.is_system(), format_args!("{name} cannot be changed"))?;
            steps(table, last).await
        };
        self.table_procedure(name, nonce, steps).await
    }

    /// A procedure that may leave the table in another state, or with families to erase.
    pub(super) async fn table_procedure<F: Future<Output = Answer<()>>>(
        &self,
        name: &TableName,
        nonce: Option<Nonce>,
        steps: impl FnOnce(Client) -> F,
    ) -> Answer<Procedure> {
        let procedure = self.procedure(name, nonce, steps).await?;
        self.publish_state(&name.to_string()).await?;
        self.procedure(name, None, |_| self.erase_dropped_families(name)).await?;
        Ok(procedure)
    }

    /// That takes a compaction, so a disabled table's wait until it is enabled.
    async fn erase_dropped_families(&self, name: &TableName) -> Answer<()> {
        let Some(table) = self.tables.look_for(&name.to_string()).await? else { return Ok(()) };
        let (families, settings) = table.record.settings.without_erasers();
        if !families.is_empty() && !table.is_disabled() {
            let handle = table.open(&self.tables.client);
            let erase = CompactRequest { erased_families: families, ..CompactRequest::default() };
            handle.compact_rows(&RowRange::all(), erase).await?;
            handle.alter(TableOptions { splits: Vec::new(), settings }).await?;
        }
        Ok(())
    }
}

fn nonce_of(request: &TableRequest) -> Option<Nonce> {
    Nonce::new(request.nonce_group, request.nonce)
}

impl Listed {
    pub(super) fn require_enabled(&self) -> Answer<()> {
        Class::TableNotEnabled.unless(!self.is_disabled(), &self.record.name)
    }

    pub(super) fn require_disabled(&self) -> Answer<()> {
        Class::TableNotDisabled.unless(self.is_disabled(), &self.record.name)
    }
}

/// Takes `family` out, provided that the caller is right about whether it `exists`.
fn without(mut schema: TableSchema, family: &[u8], exists: bool) -> Answer<TableSchema> {
    let has = if exists { "has no" } else { "already has a" };
    let cause = format_args!("{} {has} family {}", schema.name, family.escape_ascii());
    Class::InvalidFamilyOperation
        .unless(find_family(&schema, family).is_some() == exists, cause)?;
    schema.families.retain(|other| other.name != family);
    Ok(schema)
}
