//! Listing the operations that are under way.

use std::fmt;

use super::{Client, Goal};
use crate::error::Result;
use crate::schema::transaction::Phase;
use crate::schema::{Step, Transaction, TransactionId};

/// A multi-step operation that has not ended.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TransactionInfo {
    /// The id that events call it by.
    pub id: TransactionId,
    /// What it does, such as "create table users".
    pub operation: String,
    /// The step that is running, or that the next manager will run.
    pub step: Step,
    /// Whether it has failed, and is undoing that step.
    pub is_undoing: bool,
}

impl TransactionInfo {
    pub(crate) fn of(transaction: &Transaction) -> Option<Self> {
        let (step, is_undoing) = match transaction.phase {
            Phase::Doing(step) => (step, false),
            Phase::Undoing(step, _) => (step, true),
            Phase::Ended(_) => return None,
        };
        Some(Self { id: transaction.id, operation: transaction.to_string(), step, is_undoing })
    }
}

impl fmt::Display for TransactionInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let doing = if self.is_undoing { "undoing" } else { "at" };
        write!(f, "\"{}\" is {doing} {:?}", self.operation, self.step)
    }
}

impl Client {
    /// The transactions that have not ended, oldest first. This needs no manager.
    pub async fn transactions(&self) -> Result<Vec<TransactionInfo>> {
        let list = |_| self.router.catalog().transactions();
        let all = self.retry(&Goal("list", "the transactions")).run(list).await?;
        Ok(all.iter().filter_map(TransactionInfo::of).collect())
    }
}
