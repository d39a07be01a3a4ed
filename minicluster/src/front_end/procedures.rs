//! Procedures: table operations of several steps, each run once however often it is asked for.
//!
//! A procedure's last step is a transaction that is named after the call's nonce, and its earlier steps
//! can be repeated. So when a call is sent again, even to the next manager, it either finds that transaction
//! and takes its outcome, or safely starts over.

use std::collections::BTreeSet;

use crate::client::Client;
use crate::error::{Error, Result, error};
use crate::node::Watched;
use crate::rpc::{Answers, Nonce};
use crate::schema::transaction::Phase;

pub(super) struct Procedures {
    client: Client,
    /// The subjects, such as tables, that a procedure is at work on.
    busy: Watched<BTreeSet<String>>,
    done: Answers<()>,
}

impl Procedures {
    pub(super) fn new(client: Client) -> Self {
        Self { client, busy: Watched::default(), done: Answers::default() }
    }

    /// Runs `steps` while no other procedure has that `subject`, and returns the procedure's id. The steps
    /// are given the client for their last transaction.
    pub(super) async fn run<F: Future<Output = Result<(), E>>, E: From<Error>>(
        &self,
        subject: String,
        nonce: Option<Nonce>,
        steps: impl FnOnce(Client) -> F,
    ) -> Result<u64, E> {
        self.busy.wait_for(|busy| busy.insert(subject.clone()).then_some(())).await;
        let token = nonce.map_or_else(|| self.client.node().world().random(), Nonce::token);
        let run_once = async {
            if nonce.is_some_and(|nonce| self.done.lock().get(nonce).is_some()) {
                return Ok(token);
            } else if !self.await_earlier(token).await? {
                steps(self.client.with_token(token)).await?;
            }
            nonce.into_iter().for_each(|nonce| self.done.lock().insert(nonce, (), 0));
            Ok(token)
        };
        let outcome = run_once.await;
        self.busy.update(|busy| busy.remove(&subject));
        outcome
    }

    /// Returns whether there is such a transaction, once it has succeeded.
    async fn await_earlier(&self, token: u64) -> Result<bool> {
        let look = |_| async move {
            match self.client.router().catalog().transaction(token).await?.map(|txn| txn.phase) {
                None => Ok(Ok(false)),
                Some(Phase::Ended(failure)) => Ok(failure.map_or(Ok(true), Err)),
                Some(_) => Err(error!(Unavailable, "it is still running")),
            }
        };
        self.client.retry(&"finish a procedure").run(look).await?
    }
}
