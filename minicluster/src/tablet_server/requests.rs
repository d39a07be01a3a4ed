//! The native protocol's requests about rows, carried out through a [`TabletHandle`].
//!
//! A plain read asks nobody, so a zombie can serve it stale. A verified read it cannot serve.

use std::future::ready;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use minicluster_storage::RowRange;

use super::TimestampPolicy::RunAhead;
use super::compaction::Compaction;
use super::{AsOf, TabletHandle, TabletServer, Update, counter};
use crate::error::{Error, ErrorKind, Result, error};
use crate::iterators::is_combined;
use crate::reading::{Families, Files, Host, View};
use crate::rpc::proto::update_request::Update as Operation;
use crate::rpc::proto::write_reply::Unwritten;
use crate::rpc::proto::*;
use crate::rpc::{Caller, encode_cell, validate_authorizations};
use crate::schema::{Cell, Extent, Spot, TableId};

#[async_trait]
impl Host for TabletServer {
    fn files(&self) -> &Files {
        &self.files
    }

    async fn view(
        self: Arc<Self>,
        table: TableId,
        spot: Spot<'_>,
        is_verified: bool,
        caller: &Caller,
    ) -> Result<View> {
        self.tablet(table, spot, caller).await?.view(is_verified, caller).await
    }

    async fn confirm_lock(&self) -> Result<()> {
        TabletServer::confirm_lock(self).await
    }

    /// A zombie's files get collected. That is a reason to look for the real host, and no damage.
    async fn explain(&self, _: &Extent, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Storage => self.confirm_lock().await.err().unwrap_or(error),
            _ => error,
        }
    }
}

impl TabletServer {
    pub(super) async fn read_row(
        self: Arc<Self>,
        caller: Caller,
        GetRequest { table, row, selection, verified, .. }: GetRequest,
    ) -> Result<GetReply> {
        let (selection, mut cells) = (selection.unwrap_or_default(), Vec::new());
        selection.validate(&[])?;
        let tablet = self.tablet(TableId(table), Spot::At(&row), &caller).await?;
        let view = tablet.view(verified, &caller).await?;
        let mut reader = view.read(&self.node, &[RowRange::row(&row)], false, selection, None)?;
        tablet.explain(reader.visit_all(|cell| encode_cell(&mut cells, cell)).await).await?;
        if verified {
            self.confirm_lock().await?;
        }
        Ok(GetReply { envelope: None, cells: cells.into() })
    }

    /// Applies each tablet's share of the mutations as one record.
    pub(super) async fn apply_all(
        self: Arc<Self>,
        caller: Caller,
        WriteRequest { table, mutations, .. }: WriteRequest,
    ) -> Result<WriteReply> {
        let table = TableId(table);
        mutations.iter().try_for_each(|mutation| mutation.validate(table, &[]))?;
        if table == TableId::METADATA {
            return Err(read_only());
        }
        // Sorted by row, so that a row's mutations share one fate whatever order they came in.
        let mut sorted: Vec<(u32, Mutation)> = (0..).zip(mutations).collect();
        sorted.sort_by(|(_, a), (_, b)| a.row.cmp(&b.row));

        let (mut rest, mut unwritten) = (sorted.into_iter(), Vec::<Unwritten>::new());
        while let [(_, first), ..] = rest.as_slice() {
            let tablet = self.tablet(table, Spot::At(&first.row), &caller).await;
            let rows =
                tablet.as_ref().map_or(RowRange::row(&first.row), |t| t.extent().rows.clone());
            let share = rest.as_slice().partition_point(|(_, it)| rows.contains(&it.row));
            let (positions, mutations): (Vec<_>, _) = rest.by_ref().take(share).unzip();
            let update = ready(Ok(Some(mutations)));
            let applied = async { tablet?.update_rows(RunAhead, None, &caller, |_| update).await };
            let Err(failure) = applied.await.map_err(|error: Error| Some(error.into())) else {
                continue;
            };
            match unwritten.last_mut().filter(|last| last.failure == failure) {
                Some(last) => last.mutations.extend(positions),
                None => unwritten.push(Unwritten { failure, mutations: positions }),
            }
        }
        Ok(WriteReply { envelope: None, unwritten })
    }

    pub(super) async fn apply_if(
        self: Arc<Self>,
        caller: Caller,
        request: ConditionalWriteRequest,
    ) -> Result<ConditionalWriteReply> {
        let ConditionalWriteRequest { table, conditions, mutation, authorizations, .. } = request;
        let (table, mutation) = (TableId(table), mutation.unwrap_or_default());
        mutation.validate(table, &conditions)?;
        validate_authorizations(&authorizations)?;
        let tablet = self.tablet(table, Spot::At(&mutation.row), &caller).await?;
        let (tablet, lock) = (&tablet, caller.lock.as_ref());
        let decide = |update| async move {
            if table == TableId::METADATA {
                // Check the caller's lock while we hold the tablet's write lock. A manager that later sees
                // the caller's lock gone and reads this row is then sure to see this write.
                self.zookeeper.confirm(lock.ok_or_else(read_only)?).await?;
            }
            for Condition { column, value } in conditions {
                let found = newest(tablet, &update, &mutation.row, column, &authorizations).await?;
                if found.map(|cell| cell.value) != value {
                    return Ok::<_, Error>(None);
                }
            }
            Ok(Some(vec![mutation]))
        };
        let applied = tablet.update_rows(RunAhead, None, &caller, decide).await?.is_some();
        Ok(ConditionalWriteReply { envelope: None, applied })
    }

    /// Increments a column, or appends to it.
    pub(super) async fn apply_update(
        self: Arc<Self>,
        caller: Caller,
        UpdateRequest { table, row, column, authorizations, update, .. }: UpdateRequest,
    ) -> Result<UpdateReply> {
        let (table, mut value) = (TableId(table), Bytes::new());
        let operation =
            update.ok_or_else(|| error!(Unsupported, "the update is of an unknown kind"))?;
        validate_authorizations(&authorizations)?;
        if table == TableId::METADATA {
            return Err(read_only());
        }
        let tablet = self.tablet(table, Spot::At(&row), &caller).await?;
        let (tablet, new) = (&tablet, &mut value);
        let decide = |update| async move {
            let old = newest(tablet, &update, &row, column.clone(), &authorizations).await?;
            let Column { family, qualifier } = column.unwrap_or_default();
            let cell = old.clone().unwrap_or(Cell { family, qualifier, ..Cell::default() });
            if is_combined(&tablet.rules().settings.iterators, &cell) {
                let cause = "a combiner would count the old value twice; put the difference";
                return Err(error!(InvalidState, "{cause}"));
            }
            *new = updated(old.as_ref().map(|old| &old.value[..]), operation)?;
            // The new version keeps the old one's visibility, and replaces it even if that is from the future.
            let Cell { family, qualifier, visibility, timestamp: oldest, .. } = cell;
            let change =
                Change { family, qualifier, value: new.clone(), oldest, ..Change::default() };
            let mutation = Mutation { row, changes: vec![change], ttl: None, visibility };
            mutation.validate(table, &[])?;
            Ok(Some(vec![mutation]))
        };
        tablet.update_rows(RunAhead, None, &caller, decide).await?;
        Ok(UpdateReply { envelope: None, value })
    }

    pub(super) async fn flush_on_request(
        self: Arc<Self>,
        caller: Caller,
        FlushRequest { table, row, .. }: FlushRequest,
    ) -> Result<FlushReply> {
        let tablet = self.tablet(TableId(table), Spot::At(&row), &caller).await?;
        tablet.flush().await?;
        Ok(FlushReply { envelope: None, resume: tablet.extent().rows.end().cloned() })
    }

    pub(super) async fn compact_on_request(
        self: Arc<Self>,
        caller: Caller,
        request: CompactRequest,
    ) -> Result<CompactReply> {
        let CompactRequest { table, row, token, erased_families, skip_flush, instructions, .. } =
            request;
        let tablet = self.tablet(TableId(table), Spot::At(&row), &caller).await?;
        let families = if erased_families.is_empty() {
            Families::All
        } else {
            Families::Erased(erased_families)
        };
        let compaction = Compaction {
            families,
            token: (!instructions.is_empty()).then_some(token),
            instructions: Some(instructions),
        };
        tablet.compact_once(token, !skip_flush, compaction, &caller).await?;
        Ok(CompactReply { envelope: None, resume: tablet.extent().rows.end().cloned() })
    }
}

/// The cell that a client's `get` of this column would return.
async fn newest(
    tablet: &TabletHandle,
    update: &Update<'_>,
    row: &[u8],
    column: Option<Column>,
    authorizations: &[Bytes],
) -> Result<Option<Cell>> {
    let selection = Selection::newest(Some(column.unwrap_or_default()), authorizations);
    let (mut reader, mut newest) =
        (tablet.read(RowRange::row(row), false, selection, None, AsOf::Update(update))?, None);
    tablet.explain(reader.visit_all(|cell| newest = Some(cell.to_cell())).await).await?;
    Ok(newest)
}

fn updated(old: Option<&[u8]>, operation: Operation) -> Result<Bytes> {
    match operation {
        Operation::Append(suffix) => Ok([old.unwrap_or_default(), &suffix].concat().into()),
        Operation::Increment(by) => {
            let old = counter(old).map_err(|len| {
                error!(InvalidState, "cannot increment a value of {len} bytes; a counter has 8")
            })?;
            let overflow = || error!(InvalidState, "{old} + {by} overflows 64 bits");
            Ok(old.checked_add(by).ok_or_else(overflow)?.to_be_bytes().to_vec().into())
        }
    }
}

fn read_only() -> Error {
    error!(InvalidInput, "only managers and tablet servers may write to the metadata table")
}
