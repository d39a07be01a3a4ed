//! The flushes and compactions that clients ask for.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Manager;
use super::fate::{Operation, checked_rows};
use crate::error::{ErrorKind, Result, error};
use crate::front_end::accumulo::catalog::permissions::Action;
use crate::front_end::accumulo::catalog::{Table, User};
use crate::front_end::accumulo::connection::Request;
use crate::front_end::accumulo::data_input::DataInput;
use crate::front_end::accumulo::exception::{Answer, Exception, TableFault};
use crate::front_end::accumulo::properties::{IteratorSetting, Iterators};
use crate::front_end::accumulo::reading::Stack;
use crate::rpc::proto::CompactRequest;
use crate::schema::{IteratorScope, record};

/// To give up and be asked again would start a compaction over.
const COMPACTION_TIMEOUT: Duration = Duration::from_secs(86_400);
/// Clients look for this very text.
const CANCELLED: &str = "Compaction canceled";

/// What the manager passes on to the servers about a client's compaction.
#[derive(Serialize, Deserialize)]
pub(crate) struct Instructions {
    /// They run together with the table's own.
    pub(crate) iterators: Iterators,
    /// The table's count when the compaction began.
    cancellations: u64,
}

impl Instructions {
    pub(crate) fn check_not_cancelled(&self, table: &Table) -> Result<()> {
        if table.own().cancellations == self.cancellations {
            Ok(())
        } else {
            Err(error!(InvalidState, "{CANCELLED}"))
        }
    }
}

/// A `CompactionConfig`.
struct Config {
    start: Option<Bytes>,
    end: Option<Bytes>,
    iterators: Iterators,
}

impl Config {
    fn decode(bytes: Bytes) -> Answer<Self> {
        let input = &mut DataInput::new("a compaction's configuration", bytes);
        if input.int()? != 0x0204_0810 {
            return Err(input.malformed().into());
        }
        let (start, end) = (input.optional(DataInput::text)?, input.optional(DataInput::text)?);
        let mut iterators = Iterators::default();
        for _ in 0..input.int()? {
            let setting = IteratorSetting {
                priority: input.vlong()? as i32,
                name: input.string()?,
                class: input.string()?,
            };
            iterators.push(
                setting,
                input.repeated(DataInput::vlong, |input| Ok((input.string()?, input.string()?)))?,
            );
        }
        // A configurer sets only how the new file is encoded, so to ignore it changes no result.
        for (plug_in, chooses_files) in
            [("strategy", true), ("configurer", false), ("selector", true)]
        {
            let (_magic, _version, class) = (input.int()?, input.byte()?, input.utf()?);
            input.repeated::<_, _, ()>(DataInput::int, |input| {
                input.utf().and(input.utf()).map(drop)
            })?;
            if chooses_files && !class.is_empty() {
                return Err(Exception::unsupported(format_args!(
                    "the compaction {plug_in} {class}, or any other"
                )));
            }
        }
        Ok(Self { start, end, iterators })
    }
}

impl Manager {
    /// The flush itself is the next call's work.
    pub(super) async fn initiate_flush(&self, user: &User, mut request: Request) -> Answer<i64> {
        let table = self.catalog.table_with_id(&request.take::<String>(3)?).await?;
        user.authorize(Action::Flush, &table)?;
        self.require_host(&table, IteratorScope::Flush, &Iterators::default())?;
        Ok(self.new_id())
    }

    pub(super) async fn flush(&self, user: &User, mut request: Request) -> Answer<()> {
        let table = self.catalog.table_with_id(&request.take::<String>(3)?).await?;
        user.authorize(Action::Flush, &table)?;
        let [start, end] = [4, 5].map(|number| request.take::<Bytes>(number).ok());
        let rows = checked_rows(&table.name(), start.as_deref(), end.as_deref())?;
        let Ok(opened) = table.open(&self.catalog.client) else { return Ok(()) };
        let flush = async move {
            match opened.flush_rows(&rows).await {
                // It was flushed as it went offline.
                Err(error) if error.kind() == ErrorKind::TableDisabled => Ok(()),
                // Accumulo would retry it. This has the client ask again.
                Err(error) if matches!(error.kind(), ErrorKind::Injected | ErrorKind::Storage) => {
                    Err(error.into_kind(ErrorKind::Unavailable))
                }
                flushed => flushed,
            }
        };
        self.run(&table, request.take::<i64>(7)? > 1, flush).await
    }

    pub(super) async fn compact(&self, operation: &Operation) -> Answer<()> {
        let table = self.catalog.table_with_id(&operation.text(0)?).await?;
        operation.user.authorize(Action::Compact, &table)?;
        let Config { start, end, iterators } = Config::decode(operation.bytes(1)?.clone())?;
        let rows = checked_rows(&table.name(), start.as_deref(), end.as_deref())?;
        let Ok(opened) = table.open(&self.catalog.client.with_timeout(COMPACTION_TIMEOUT)) else {
            return Ok(());
        };
        self.require_host(&table, IteratorScope::Compaction, &iterators)?;
        let instructions =
            record::encode(&Instructions { iterators, cancellations: table.own().cancellations })
                .into();
        let request = CompactRequest {
            token: operation.id.cast_unsigned(),
            skip_flush: true,
            instructions,
            ..CompactRequest::default()
        };
        let compact = async move { opened.compact_rows(&rows, request).await };
        let Err(exception) = self.run(&table, operation.is_awaited, compact).await else {
            return Ok(());
        };
        // To delete a table is to cancel its compactions.
        let now = self.catalog.table(table.id).await?;
        let is_cancelled =
            now.is_none_or(|now| now.own().cancellations != table.own().cancellations);
        Err(if is_cancelled {
            TableFault::Other.because(table.name(), CANCELLED)
        } else {
            exception
        })
    }

    pub(super) async fn cancel_compactions(&self, operation: &Operation) -> Answer<()> {
        let table = self.catalog.table_with_id(&operation.text(0)?).await?;
        operation.user.authorize(Action::Compact, &table)?;
        let cancel = |own: &mut crate::schema::AccumuloTable| {
            own.cancellations += 1;
            Ok(())
        };
        if table.id.user().is_some() { self.alter(table, cancel).await } else { Ok(()) }
    }

    /// A flush would go on without its iterators, and a client that does not wait would never learn of a failure.
    fn require_host(&self, table: &Table, scope: IteratorScope, own: &Iterators) -> Result<()> {
        let work = Stack::hosted_work(&table.configuration().iterators(scope, own)?)?;
        work.map_or(Ok(()), |work| self.hosts.require(&work))
    }

    /// Work that is not awaited ends with this manager.
    async fn run(
        &self,
        table: &Table,
        is_awaited: bool,
        work: impl Future<Output = Result<()>> + Send + 'static,
    ) -> Answer<()> {
        let name = table.name();
        if is_awaited {
            return work.await.map_err(|error| Exception::from(error).about(&name));
        }
        self.catalog.node().spawn(async move {
            if let Err(error) = work.await {
                tracing::debug!(%error, "a flush or a compaction of {name} has failed");
            }
        });
        Ok(())
    }
}
