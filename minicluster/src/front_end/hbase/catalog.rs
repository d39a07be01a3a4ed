//! The cluster's tables, tablets and namespaces, as HBase would list them. Nothing is cached.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::exception::{Answer, Class};
use super::names::{DEFAULT_NAMESPACE, META, NAMESPACES, SYSTEM_NAMESPACE, region_info};
use super::pb::cluster_status::region_state::State;
use super::pb::{self, Namespace, RegionInfo, TableName, TableSchema};
use super::site::Site;
use super::znodes::{self, Znodes};
use crate::client::{self, Client, Router, Table};
use crate::coordination::{Catalog, ZooKeeper};
use crate::error::ErrorKind;
use crate::rpc::Rpc;
use crate::schema::record::Text;
use crate::schema::{
    Alphabet, Conventions, Location, Retention, TableId, TableRecord, TableSettings, TableState,
    TabletRow,
};

#[derive(Clone)]
pub(super) struct Tables {
    pub(super) client: Client,
    pub(super) zookeeper: ZooKeeper,
    pub(super) znodes: Arc<Znodes>,
    pub(super) site: Arc<Site>,
}

/// A table that clients see.
pub(super) struct Listed {
    pub(super) id: TableId,
    pub(super) record: TableRecord,
}

/// HBase's clients could make no sense of a table with Accumulo's data model, so they do not see it.
pub(super) fn is_for_hbase(settings: &TableSettings) -> bool {
    settings.conventions == Conventions::default()
}

pub(super) fn table_state(state: TableState) -> pb::TableState {
    use pb::table_state::State::{Disabled, Enabled};
    pb::TableState { state: if state == TableState::Disabled { Disabled } else { Enabled }.into() }
}

impl Listed {
    /// One of the [views](super::views). Its region is wherever the metadata tablet is.
    pub(super) fn system(name: &str) -> Option<Self> {
        let families: &[_] = match name {
            META => &["info", "table"],
            NAMESPACES => &["info"],
            _ => return None,
        };
        let settings = TableSettings {
            families: families
                .iter()
                .map(|&name| (Text(name.into()), Retention::default()))
                .collect(),
            declared_only: true,
            ..TableSettings::default()
        };
        let record = TableRecord::new(name, TableState::Online, settings);
        Some(Self { id: TableId::METADATA, record })
    }

    pub(super) fn is_system(&self) -> bool {
        self.id == TableId::METADATA
    }

    pub(super) fn is_disabled(&self) -> bool {
        self.record.state == TableState::Disabled
    }

    pub(super) fn state(&self) -> pb::TableState {
        table_state(self.record.state)
    }

    pub(super) fn name(&self) -> TableName {
        TableName::new(&self.record.name)
    }

    pub(super) fn schema(&self) -> TableSchema {
        self.record.settings.describe(&self.record.name)
    }

    pub(super) fn state_of(&self, tablet: &TabletRow) -> State {
        match tablet.location {
            Some(Location::Current { .. }) => State::Open,
            Some(Location::Future(_)) => State::Opening,
            None if self.is_disabled() => State::Closed,
            None => State::Offline,
        }
    }

    pub(super) fn open(&self, client: &Client) -> Table {
        Table::new(client.clone(), client::TableName::new(self.id, &self.record.name))
    }
}

impl Tables {
    pub(super) fn new(
        rpc: Rpc,
        zookeeper: ZooKeeper,
        znodes: Arc<Znodes>,
        site: Arc<Site>,
    ) -> Self {
        Self { client: Client::new(Router::new(rpc, zookeeper.clone())), zookeeper, znodes, site }
    }

    pub(super) fn with_timeout(&self, timeout: Duration) -> Self {
        Self { client: self.client.with_timeout(timeout), ..self.clone() }
    }

    pub(super) fn catalog(&self) -> &dyn Catalog {
        &self.zookeeper
    }

    pub(super) async fn find(&self, name: &TableName) -> Answer<Listed> {
        self.look_for(&name.to_string()).await?.ok_or_else(|| Class::TableNotFound.because(name))
    }

    pub(super) async fn look_for(&self, name: &str) -> Answer<Option<Listed>> {
        if Alphabet::AnyLanguage.check_table_name(name).is_err() {
            return Ok(Listed::system(name));
        }
        let found =
            self.catalog().visible_table(name).await?.filter(|(_, it)| is_for_hbase(&it.settings));
        Ok(found.map(|(id, record)| Listed { id, record }))
    }

    /// By name, with the system's.
    pub(super) async fn all(&self) -> Answer<Vec<Listed>> {
        let mut records = self.client.table_records().await?;
        records.retain(|(_, record)| is_for_hbase(&record.settings));
        let mut tables: Vec<_> =
            records.into_iter().map(|(id, record)| Listed { id, record }).collect();
        tables.extend([META, NAMESPACES].into_iter().filter_map(Listed::system));
        tables.sort_by(|a, b| a.record.name.cmp(&b.record.name));
        Ok(tables)
    }

    /// In order, and never halfway through a split or a merge. None if the table has been deleted.
    pub(super) async fn regions(&self, table: &Listed) -> Answer<Vec<(RegionInfo, TabletRow)>> {
        let rows = match table.open(&self.client).tablet_rows().await {
            Err(error) if error.kind() == ErrorKind::TableNotFound => Vec::new(),
            rows => rows?,
        };
        let info = |row: &TabletRow| region_info(&table.record.name, &row.extent, row.generation);
        Ok(rows.into_iter().map(|row| (info(&row), row)).collect())
    }

    /// Those that were created, the two built in, and any that the native client has put a table in.
    pub(super) async fn namespaces(&self) -> Answer<BTreeMap<String, Namespace>> {
        let implied = self.all().await?.into_iter().map(|table| table.name().namespace);
        let names = implied.chain([DEFAULT_NAMESPACE, SYSTEM_NAMESPACE].map(String::from));
        let mut namespaces: BTreeMap<_, _> =
            names.map(|name| (name.clone(), Namespace { name, ..Default::default() })).collect();
        for name in self.catalog().children(znodes::NAMESPACES).await? {
            let path = format!("{}/{name}", znodes::NAMESPACES);
            namespaces
                .extend(znodes::read(self.catalog(), &path).await?.map(|found| (name, found)));
        }
        Ok(namespaces)
    }

    pub(super) async fn namespace(&self, name: &str) -> Answer<Namespace> {
        self.namespaces().await?.remove(name).ok_or_else(|| Class::NamespaceNotFound.because(name))
    }
}
