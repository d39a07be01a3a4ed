//! Running a change once, however often it is asked for.
//!
//! A procedure's last step is a transaction that is named after the call's nonce, and its earlier steps
//! can be repeated. So when a call is sent again, even to the next master, it either finds that transaction
//! and takes its outcome, or safely starts over.

use super::Master;
use crate::client::Client;
use crate::error::{Result, error};
use crate::front_end::hbase::exception::Answer;
use crate::front_end::hbase::nonces::Nonce;
use crate::front_end::hbase::pb::Procedure;
use crate::node::Retry;
use crate::schema::transaction::Phase;

impl Master {
    /// Runs `steps` while no other procedure has that `subject`. They get the client for their last step.
    pub(super) async fn procedure<F: Future<Output = Answer<()>>>(
        &self,
        subject: impl ToString,
        nonce: Option<Nonce>,
        steps: impl FnOnce(Client) -> F,
    ) -> Answer<Procedure> {
        let subject = subject.to_string();
        self.busy.wait_for(|busy| busy.insert(subject.clone()).then_some(())).await;
        let outcome = self.run_once(nonce, steps).await;
        self.busy.update(|busy| busy.remove(&subject));
        // Java takes it for signed.
        outcome.map(|token| Procedure { id: token >> 1 })
    }

    async fn run_once<F: Future<Output = Answer<()>>>(
        &self,
        nonce: Option<Nonce>,
        steps: impl FnOnce(Client) -> F,
    ) -> Answer<u64> {
        if let Some(token) = self.done.recall(nonce) {
            return Ok(token);
        }
        let token =
            nonce.map_or_else(|| self.tables.zookeeper.node().world().random(), Nonce::token);
        if !self.await_earlier(token).await? {
            steps(self.tables.client.with_token(token)).await?;
        }
        nonce.into_iter().for_each(|nonce| self.done.remember(nonce, token, 0));
        Ok(token)
    }

    /// Returns whether there is such a transaction, once it has succeeded.
    async fn await_earlier(&self, token: u64) -> Result<bool> {
        let look = |_| async move {
            match self.tables.catalog().transaction(token).await?.map(|txn| txn.phase) {
                None => Ok(Ok(false)),
                Some(Phase::Ended(failure)) => Ok(failure.map_or(Ok(true), Err)),
                Some(_) => Err(error!(Unavailable, "it is still running")),
            }
        };
        let node = self.tables.zookeeper.node();
        Retry::within(node, node.config().operation_timeout, &"finish a procedure")
            .run(look)
            .await?
    }
}
