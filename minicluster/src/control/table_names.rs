//! Tables' names and ids. They are read without a session, so that commands work while ZooKeeper is paused.

use serde::de::DeserializeOwned;

use crate::cluster::MiniCluster;
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::schema::{Alphabet, TableId, TableRecord, record};

/// No other table can have this name.
const METADATA: &str = "!metadata";

impl MiniCluster {
    pub(super) fn table_id(&self, name: &str) -> Result<TableId> {
        if name == METADATA {
            return Ok(TableId::METADATA);
        }
        Alphabet::AnyLanguage.check_table_name(name)?;
        self.peek(&paths::name(name))
            .ok_or_else(|| error!(TableNotFound, "there is no table {name}"))
    }

    pub(super) fn table_name(&self, id: TableId) -> Option<String> {
        match id {
            TableId::METADATA => Some(METADATA.into()),
            _ => self.peek(&paths::table(id)).map(|table: TableRecord| table.name),
        }
    }

    fn peek<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        record::decode(&self.zookeeper().peek(path)?, path).ok()
    }
}
