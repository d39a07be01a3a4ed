//! The tables that Accumulo's clients see: those that they have created, and the three of the system.

use std::sync::Arc;

use super::{Catalog, InstanceRecord, Namespace};
use crate::client::{self, Client, TableName};
use crate::coordination::paths;
use crate::error::Result;
use crate::front_end::accumulo::exception::{Answer, Exception, TableFault};
use crate::front_end::accumulo::key::TableId;
use crate::front_end::accumulo::options::AccumuloOptions;
use crate::front_end::accumulo::properties::Configuration;
use crate::schema::{self, AccumuloTable, TableRecord, TableSettings, TableState};

/// A table, with all that it inherits from.
#[derive(Clone)]
pub(crate) struct Table {
    pub(crate) id: TableId,
    /// Its settings have Accumulo's part, and the instance has the namespace which that names.
    record: Arc<TableRecord>,
    instance: Arc<InstanceRecord>,
    options: Arc<AccumuloOptions>,
}

/// The namespace and the rest of a table's name.
pub(crate) fn split_name(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or(("", name))
}

pub(crate) fn qualified(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") }
}

impl Table {
    pub(crate) fn settings(&self) -> &TableSettings {
        &self.record.settings
    }

    pub(crate) fn own(&self) -> &AccumuloTable {
        self.settings().accumulo.as_ref().expect("the catalog lists no other tables")
    }

    pub(crate) fn namespace(&self) -> &Namespace {
        &self.instance.namespaces[&self.own().namespace]
    }

    /// What the cluster calls it. That differs from its [name](Self::name) while its namespace is being renamed.
    pub(crate) fn stored_name(&self) -> &str {
        &self.record.name
    }

    pub(crate) fn short_name(&self) -> &str {
        split_name(self.stored_name()).1
    }

    pub(crate) fn name(&self) -> String {
        qualified(&self.namespace().name, self.short_name())
    }

    pub(crate) fn is_online(&self) -> bool {
        self.record.state == TableState::Online
    }

    pub(crate) fn inherited_configuration(&self) -> Configuration<'_> {
        let namespace = self.namespace();
        self.instance
            .inherited_by(namespace, &self.options.properties)
            .with(&namespace.own.properties)
    }

    pub(crate) fn configuration(&self) -> Configuration<'_> {
        self.inherited_configuration().with(&self.own().properties)
    }

    /// The table as the cluster's own `client` sees it.
    pub(crate) fn open(&self, client: &Client) -> Answer<client::Table> {
        let read_only = || Exception::unsupported(format_args!("changes to {}", self.name()));
        let id = self.id.user().ok_or_else(read_only)?;
        Ok(client::Table::new(client.clone(), TableName::new(id, self.stored_name())))
    }
}

fn system_record(name: &str, state: TableState) -> Arc<TableRecord> {
    let own = AccumuloTable { namespace: Namespace::SYSTEM_ID.into(), ..AccumuloTable::default() };
    let settings = TableSettings { accumulo: Some(own), ..TableSettings::default() };
    Arc::new(TableRecord::new(&qualified(Namespace::SYSTEM_NAME, name), state, settings))
}

impl Catalog {
    pub(crate) async fn table(&self, id: TableId) -> Result<Option<Table>> {
        let record = match id {
            TableId::Root => Some(system_record("root", TableState::Online)),
            TableId::Metadata => Some(system_record("metadata", TableState::Online)),
            TableId::Replication => Some(system_record("replication", TableState::Disabled)),
            TableId::User(id) => self.record::<TableRecord>(&paths::table(id)).await?,
        };
        let instance = self.instance().await?;
        // The cluster's own client can give a table a name that is not in its namespace.
        let is_listed = |record: &Arc<TableRecord>| {
            let own = record.settings.accumulo.as_ref();
            let namespace = own.and_then(|own| instance.namespaces.get(&own.namespace));
            let mut names = namespace.into_iter().flat_map(Namespace::all_names);
            record.is_visible() && names.any(|name| name == split_name(&record.name).0)
        };
        let options = self.options.clone();
        Ok(record.filter(is_listed).map(|record| Table { id, record, instance, options }))
    }

    pub(crate) async fn table_with_id(&self, id: &str) -> Answer<Table> {
        let missing = || TableFault::NotFound.of(format_args!("with the id {id}"));
        self.table(id.parse().map_err(|_| missing())?).await?.ok_or_else(missing)
    }

    pub(crate) async fn table_named(&self, name: &str) -> Answer<Table> {
        if let Some(table) = self.look_for_table(name).await? {
            return Ok(table);
        }
        let has_namespace = self.instance().await?.namespace(split_name(name).0).is_ok();
        Err(if has_namespace { TableFault::NotFound } else { TableFault::NamespaceNotFound }
            .of(name))
    }

    pub(crate) async fn look_for_table(&self, name: &str) -> Result<Option<Table>> {
        let (instance, (namespace, short_name)) = (self.instance().await?, split_name(name));
        let Ok(namespace) = instance.namespace(namespace) else { return Ok(None) };
        let mut candidates = Vec::new();
        if namespace.id == Namespace::SYSTEM_ID {
            candidates.extend(TableId::SYSTEM);
        } else if schema::Alphabet::Ascii.check_table_name(name).is_ok() {
            for prefix in namespace.all_names() {
                let holder =
                    self.zookeeper.catalog().name_holder(&qualified(prefix, short_name)).await?;
                candidates.extend(holder.map(|(id, _)| TableId::User(id)));
            }
        }
        for id in candidates {
            if let Some(table) = self.table(id).await?.filter(|table| table.name() == name) {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    /// The ids of all tables, among them some that Accumulo's clients do not see.
    pub(crate) async fn table_ids(&self) -> Result<Vec<TableId>> {
        let stored = self.zookeeper.catalog().children(paths::TABLES).await?;
        Ok(stored.iter().filter_map(|id| id.parse().ok()).chain(TableId::SYSTEM).collect())
    }

    pub(crate) async fn tables(&self) -> Result<Vec<Table>> {
        let mut tables = Vec::new();
        for id in self.table_ids().await? {
            tables.extend(self.table(id).await?);
        }
        Ok(tables)
    }
}
