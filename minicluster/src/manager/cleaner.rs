//! Removes the entries in ZooKeeper that servers have left behind.
//!
//! A server creates its entry and then its lock beneath it, so an entry without a lock may also be that
//! of a server that is starting. Three things make that safe. Young entries are spared. A delete is not
//! recursive, so it fails if a lock has appeared. And a server whose entry does go creates it again.

use std::sync::Arc;

use zk_emulator::Op;

use super::Manager;
use crate::coordination::paths;
use crate::error::Result;
use crate::node::{Breakpoint, EventKind};

impl Manager {
    pub(super) async fn clean_entries(self: Arc<Self>) -> Result<()> {
        self.clean(paths::SERVERS).await?;
        for group in self.zookeeper.catalog().children(paths::SCAN_SERVERS).await? {
            self.clean(&paths::scan_group(&group)).await?;
        }
        // A group is an entry too, with its servers in place of a lock.
        self.clean(paths::SCAN_SERVERS).await
    }

    async fn clean(&self, directory: &str) -> Result<()> {
        let period = self.node.config().maintenance_period.as_millis() as u64;
        for name in self.zookeeper.catalog().children(directory).await? {
            let path = format!("{directory}/{name}");
            let Some(entry) = self.zookeeper.session().exists(&path).await? else { continue };
            let age = self.node.world().clock.millis().saturating_sub(entry.ctime.cast_unsigned());
            if entry.num_children == 0 && age >= period {
                self.node.breakpoint(Breakpoint::BeforeEntryDelete, None).await?;
                if self.zookeeper.fenced(&self.lock, [Op::delete(&path, None)]).await? {
                    self.node.emit(EventKind::EntryRemoved { path });
                }
            }
        }
        Ok(())
    }
}
