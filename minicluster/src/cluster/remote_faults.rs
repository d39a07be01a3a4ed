//! The faults that commands have set up. They outlast the connection that asked for them, so the cluster
//! holds them until they are healed.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Result, error, listed};
use crate::node::{OwnedTask, Trap};
use crate::schema::limits::MAX_TRAPS;

#[derive(Default)]
pub(crate) struct RemoteFaults {
    /// By their ids, which count from one.
    traps: BTreeMap<u64, RemoteTrap>,
    last_id: u64,
    /// The task that carries a schedule of faults out.
    pub(crate) nemesis: Option<OwnedTask>,
}

#[derive(Clone)]
pub(crate) struct RemoteTrap {
    pub(crate) id: u64,
    pub(crate) description: String,
    pub(crate) trap: Arc<Trap>,
}

impl RemoteFaults {
    /// Calls `arm` if there is room. A trap that is used up is kept, so that its hits can still be read,
    /// until its room is needed.
    pub(crate) fn add_trap(
        &mut self,
        description: String,
        arm: impl FnOnce() -> Result<Trap>,
    ) -> Result<RemoteTrap> {
        let full =
            || error!(TooLarge, "{MAX_TRAPS} traps are armed, which is the limit; remove some");
        let evicted = match self.traps.len() {
            ..MAX_TRAPS => None,
            _ => Some(self.traps.values().find(|it| it.trap.is_used_up()).ok_or_else(full)?.id),
        };
        let added = RemoteTrap { id: self.last_id + 1, description, trap: Arc::new(arm()?) };
        evicted.and_then(|id| self.traps.remove(&id));
        self.last_id = added.id;
        self.traps.insert(added.id, added.clone());
        Ok(added)
    }

    pub(crate) fn trap(&self, id: u64) -> Result<RemoteTrap> {
        self.traps.get(&id).cloned().ok_or_else(|| {
            error!(
                InvalidInput,
                "there is no trap {id}; the cluster has {}",
                listed(self.traps.keys())
            )
        })
    }

    pub(crate) fn remove_trap(&mut self, id: u64) -> Result<RemoteTrap> {
        let removed = self.trap(id)?;
        self.traps.remove(&id);
        removed.trap.disarm();
        Ok(removed)
    }

    pub(crate) fn traps(&self) -> impl Iterator<Item = &RemoteTrap> {
        self.traps.values()
    }

    /// Gives up everything, for the caller to drop once it has unlocked this. No id is used again.
    pub(super) fn take_all(&mut self) -> Self {
        std::mem::replace(self, Self { last_id: self.last_id, ..Self::default() })
    }
}
