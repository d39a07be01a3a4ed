//! Creating, cloning, deleting and renaming tables, and changing their tablets.

use minicluster_storage::RowRange;

use super::Manager;
use super::fate::{Operation, checked_rows};
use crate::client::{self, Client, TableOptions};
use crate::front_end::accumulo::catalog::permissions::{
    Action, NamespacePermission, SystemPermission,
};
use crate::front_end::accumulo::catalog::{Namespace, Table, split_name};
use crate::front_end::accumulo::exception::{Answer, Exception, TableFault};
use crate::front_end::accumulo::properties::{Level, Properties};
use crate::rpc::proto::admin_request::{self as request, CloneTable};
use crate::schema::{AccumuloTable, Conventions, Retention, TableSettings, limits, successor};

/// Accumulo's names have letters, digits and underscores.
pub(super) fn check_word(whole: &str, word: &str) -> Answer<()> {
    let is_word =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let cause = match limits::check("name", whole.len(), limits::MAX_TABLE_NAME_BYTES) {
        Err(error) => error.to_string(),
        Ok(()) if is_word => return Ok(()),
        Ok(()) => format!("{word:?} is not a name: use ASCII letters, digits and '_'"),
    };
    Err(TableFault::InvalidName.because(whole, cause))
}

/// Checks the name of a table that a client may create, delete or rename.
fn check_name(name: &str) -> Answer<()> {
    match split_name(name) {
        (Namespace::SYSTEM_NAME, _) => {
            Err(TableFault::InvalidName
                .because(name, "Table must not be in the 'accumulo' namespace"))
        }
        ("", _) => check_word(name, name),
        (_, short_name) => check_word(name, short_name),
    }
}

impl Manager {
    pub(super) async fn create_table(&self, operation: &Operation) -> Answer<()> {
        let (name, is_logical) = (&operation.text(0)?, operation.bytes(1)? == "LOGICAL");
        let create = |client: Client| async move {
            let _naming = self.naming.read().await;
            let settings =
                self.new_settings(operation, name, operation.options.clone(), is_logical).await?;
            let splits = operation.arguments.iter().skip(4).map(|point| successor(point)).collect();
            Ok(client.create_as(name, TableOptions { splits, settings }).await.map(drop)?)
        };
        let is_offline = operation.bytes(2)? == "OFFLINE";
        self.step(operation, 1, create).await.map_err(|exception| exception.about(name))?;
        self.finish_creating(operation, name, is_offline).await
    }

    pub(super) async fn clone_table(&self, operation: &Operation) -> Answer<()> {
        let (name, is_offline) = (&operation.text(1)?, operation.flag(2)?);
        let clone = |client: Client| async move {
            let _naming = self.naming.read().await;
            let source = self.catalog.table_with_id(&operation.text(0)?).await?;
            let opened = user_table(&source, &client)?;
            operation.user.authorize(Action::Scan, &source)?;
            let mut properties = source.own().properties.clone();
            properties.extend(operation.options.clone());
            properties.retain(|key, _| {
                !key.starts_with('!') && !operation.options.contains_key(&format!("!{key}"))
            });
            let is_logical = source.settings().conventions.logical_time;
            let options =
                Some((&self.new_settings(operation, name, properties, is_logical).await?).into());
            let clone = request::Operation::CloneTable(CloneTable { name: name.clone(), options });
            Ok(opened.admin("clone table", clone).await?)
        };
        self.step(operation, 1, clone).await.map_err(|exception| exception.about(name))?;
        self.finish_creating(operation, name, is_offline).await
    }

    /// The settings of a new table, provided that the operation's user may create it.
    async fn new_settings(
        &self,
        Operation { user, .. }: &Operation,
        name: &str,
        properties: Properties,
        is_logical: bool,
    ) -> Answer<TableSettings> {
        check_name(name)?;
        let instance = self.catalog.instance().await?;
        let namespace = instance
            .namespace(split_name(name).0)
            .map_err(|_| TableFault::NamespaceNotFound.of(name))?;
        user.require_either(
            SystemPermission::CreateTable,
            namespace,
            NamespacePermission::CreateTable,
        )?;
        properties.iter().try_for_each(|(key, value)| Level::Table.check(key, value))?;
        if self.catalog.look_for_table(name).await?.is_some() {
            return Err(TableFault::Exists.of(name));
        }
        let inherited = instance.inherited_by(namespace, &self.catalog.options.properties);
        let split_size = inherited.with(&namespace.own.properties).with(&properties).split_size();
        let own = AccumuloTable {
            namespace: namespace.id.clone(),
            properties,
            creator: user.id,
            ..Default::default()
        };
        Ok(TableSettings {
            default: Retention::UNLIMITED,
            conventions: Conventions::accumulo(is_logical),
            split_size,
            accumulo: Some(own),
            ..TableSettings::default()
        })
    }

    async fn finish_creating(
        &self,
        operation: &Operation,
        name: &str,
        is_offline: bool,
    ) -> Answer<()> {
        if is_offline {
            self.step(operation, 2, |client| async move {
                Ok(self.catalog.table_named(name).await?.open(&client)?.disable().await?)
            })
            .await?;
        }
        Ok(self.publisher.publish_names(&[name]).await?)
    }

    pub(super) async fn delete_table(&self, operation: &Operation) -> Answer<()> {
        let name = &operation.text(0)?;
        check_name(name)?;
        let delete = |client| async move {
            let table = self.authorized(operation, Action::Delete, name).await?;
            let delete = request::Operation::DeleteTable(request::Plain {});
            Ok(table.open(&client)?.admin("delete table", delete).await?)
        };
        self.step(operation, 1, delete).await.map_err(|exception| exception.about(name))?;
        Ok(self.publisher.publish_names(&[name]).await?)
    }

    pub(super) async fn rename_table(&self, operation: &Operation) -> Answer<()> {
        let (old, new) = (&operation.text(0)?, &operation.text(1)?);
        check_name(old).and(check_name(new))?;
        if split_name(old).0 != split_name(new).0 {
            let cause = format_args!("renaming cannot move {old} to the namespace of {new}");
            return Err(TableFault::InvalidName.because(new, cause));
        }
        let rename = |client| async move {
            let _naming = self.naming.read().await;
            let table = self.authorized(operation, Action::Alter, old).await?;
            match self.catalog.look_for_table(new).await? {
                Some(other) if other.id == table.id => Ok(()),
                Some(_) => Err(TableFault::Exists.of(new)),
                None => rename(&table, new, &client).await,
            }
        };
        self.step(operation, 1, rename).await.map_err(|exception| exception.about(new))?;
        Ok(self.publisher.publish_names(&[old, new]).await?)
    }

    pub(super) async fn set_online(&self, operation: &Operation, is_online: bool) -> Answer<()> {
        let table = &self.catalog.table_with_id(&operation.text(0)?).await?;
        let change = |client| async move {
            let opened = user_table(table, &client)?;
            operation.user.authorize(Action::Reshape, table)?;
            Ok(if is_online { opened.enable().await } else { opened.disable().await }?)
        };
        self.step(operation, 1, change)
            .await
            .map_err(|exception| exception.about(&table.name()))?;
        Ok(self.publisher.publish_names(&[&table.name()]).await?)
    }

    pub(super) async fn merge(&self, operation: &Operation) -> Answer<()> {
        let (table, rows) = &self.table_and_rows(operation, Action::Reshape).await?;
        if table.id.user().is_none() {
            return Ok(());
        }
        self.step(operation, 1, |client| async move {
            Ok(table.open(&client)?.merge(rows.clone()).await?)
        })
        .await
    }

    /// As in Accumulo, a tablet then ends where the rows began, and the next has all that followed up to its own end.
    pub(super) async fn delete_rows(&self, operation: &Operation) -> Answer<()> {
        let (table, rows) = &self.table_and_rows(operation, Action::DeleteRows).await?;
        let open = |client| user_table(table, &client);
        if !rows.start().is_empty() {
            self.step(operation, 1, |client| async move {
                Ok(open(client)?.split([rows.start()]).await?)
            })
            .await?;
        }
        self.step(operation, 2, |client| async move {
            Ok(open(client)?.delete_rows(rows.clone()).await?)
        })
        .await?;
        let merged = RowRange::new(rows.start().clone(), rows.end().map(|end| successor(end)));
        self.step(operation, 3, |client| async move { Ok(open(client)?.merge(merged).await?) })
            .await
    }

    /// An empty row stands for no bound.
    async fn table_and_rows(
        &self,
        operation: &Operation,
        action: Action,
    ) -> Answer<(Table, RowRange)> {
        let name = operation.text(0)?;
        let table = self.authorized(operation, action, &name).await?;
        let [start, end] = [operation.bytes(1)?, operation.bytes(2)?]
            .map(|row| Some(&row[..]).filter(|it| !it.is_empty()));
        let rows = checked_rows(&name, start, end)?;
        if table.is_online() {
            Ok((table, rows))
        } else {
            Err(TableFault::Offline.because(name, "table is not online"))
        }
    }

    async fn authorized(&self, operation: &Operation, action: Action, name: &str) -> Answer<Table> {
        let table = self.catalog.table_named(name).await?;
        operation.user.authorize(action, &table).map(|()| table)
    }
}

pub(super) async fn rename(table: &Table, name: &str, client: &Client) -> Answer<()> {
    Ok(table
        .open(client)?
        .admin("rename table", request::Operation::RenameTable(name.into()))
        .await?)
}

/// Opens a table for an operation that Accumulo itself refuses for its system tables.
pub(super) fn user_table(table: &Table, client: &Client) -> Answer<client::Table> {
    let is_system = |_: Exception| {
        TableFault::InvalidName.because(table.name(), "Table must not be a system table")
    };
    table.open(client).map_err(is_system)
}
