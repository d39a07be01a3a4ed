//! The commands for ZooKeeper's own faults.

use strum::VariantArray;
use zk_emulator::{OpKind, RequestFilter, SessionId, SessionInfo};

use super::{Reply, SessionStatus};
use crate::cluster::MiniCluster;
use crate::error::{Result, error, listed};
use crate::schema::limits::MAX_TRAPS;

impl MiniCluster {
    pub(super) fn list_sessions(&self) -> Reply {
        let describe =
            |SessionInfo { id, timeout, client, ephemerals, watches, .. }| SessionStatus {
                session: id.to_string(),
                timeout_ms: timeout.as_millis() as u64,
                client: client.map(|address| address.to_string()),
                ephemerals,
                watches,
            };
        Reply::Sessions {
            sessions: self.zookeeper().sessions().into_iter().map(describe).collect(),
        }
    }

    pub(super) fn expire_session(&self, session: &str) -> Result<()> {
        self.zookeeper().expire_session(self.open_session(session)?);
        Ok(())
    }

    pub(super) fn disconnect_session(&self, session: &str) -> Result<()> {
        let had_connection = self.zookeeper().disconnect(self.open_session(session)?);
        had_connection.then_some(()).ok_or_else(|| {
            error!(InvalidState, "the session {session} has no connection to ZooKeeper's port")
        })
    }

    pub(super) fn lose_reply(
        &self,
        op: Option<String>,
        path_prefix: Option<String>,
        session: Option<String>,
    ) -> Result<()> {
        let mut filter = RequestFilter::any();
        if let Some(op) = op {
            filter = filter.kind(op_named(&op)?);
        }
        if let Some(prefix) = path_prefix {
            if !prefix.starts_with('/') {
                return Err(error!(
                    InvalidInput,
                    "no path starts with {prefix:?}; each starts with /"
                ));
            }
            filter = filter.path_prefix(prefix);
        }
        if let Some(session) = session {
            filter = filter.session(self.open_session(&session)?);
        }
        if self.zookeeper().replies_to_lose() >= MAX_TRAPS {
            return Err(error!(
                TooLarge,
                "{MAX_TRAPS} replies are still to be lost, which is the limit"
            ));
        }
        self.zookeeper().lose_reply(filter);
        Ok(())
    }

    fn open_session(&self, id: &str) -> Result<SessionId> {
        let open: Vec<_> = self.zookeeper().sessions().iter().map(|session| session.id).collect();
        id.parse().ok().filter(|id| open.contains(id)).ok_or_else(|| {
            error!(InvalidInput, "no session {id:?} is open; ZooKeeper has {}", listed(open))
        })
    }
}

fn op_named(name: &str) -> Result<OpKind> {
    let ops = || OpKind::VARIANTS.iter().copied();
    ops().find(|op| <&str>::from(op) == name).ok_or_else(|| {
        let known = listed(ops().map(<&str>::from));
        error!(InvalidInput, "there is no request {name:?} to ZooKeeper; there are {known}")
    })
}
