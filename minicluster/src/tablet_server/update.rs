//! Writes that depend on what the row holds: conditional mutations, increments and appends.
//!
//! Each reads and writes in one turn of the tablet's writer. One that writes nothing has no lease to
//! stop a zombie from answering, so it is verified instead.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::MutexGuard;

use super::TabletServer;
use super::tablet::{Tablet, Writer};
use super::write::read_only;
use crate::error::{Result, error};
use crate::iterators::is_combined;
use crate::rpc::proto::update_request::Update;
use crate::rpc::proto::*;
use crate::rpc::{Caller, validate_authorizations};
use crate::schema::{self, Spot, TableId};

impl TabletServer {
    pub(super) async fn apply_if(
        self: &Arc<Self>,
        caller: Caller,
        request: ConditionalWriteRequest,
    ) -> Result<ConditionalWriteReply> {
        let ConditionalWriteRequest { table, conditions, mutation, authorizations, .. } = request;
        let (table, mutation) = (TableId(table), mutation.unwrap_or_default());
        mutation.validate(table, &conditions)?;
        validate_authorizations(&authorizations)?;
        let tablet = self.tablets.find(table, Spot::At(&mutation.row), &caller).await?;
        let mut writer = self.admit(&tablet, &caller).await?;
        if table == TableId::METADATA {
            // In the writer's turn: who sees the lock gone and then reads, reads after this write.
            self.zookeeper.confirm(caller.lock.as_ref().ok_or_else(read_only)?).await?;
        }
        for Condition { column, value } in conditions {
            let found = self
                .read_column(&tablet, &mutation.row, column.unwrap_or_default(), &authorizations)
                .await?;
            if found.map(|cell| cell.value) != value {
                self.verify_refusal(&tablet, writer, &caller).await?;
                return Ok(ConditionalWriteReply { envelope: None, applied: false });
            }
        }
        self.commit(&tablet, &mut writer, [&mutation], &caller).await?;
        Ok(ConditionalWriteReply { envelope: None, applied: true })
    }

    pub(super) async fn apply_update(
        self: &Arc<Self>,
        caller: Caller,
        request: UpdateRequest,
    ) -> Result<UpdateReply> {
        let UpdateRequest { table, row, column, authorizations, update, .. } = request;
        let (table, column) = (TableId(table), column.unwrap_or_default());
        let update =
            update.ok_or_else(|| error!(Unsupported, "the update is of an unknown kind"))?;
        validate_authorizations(&authorizations)?;
        if table == TableId::METADATA {
            return Err(read_only());
        }
        let tablet = self.tablets.find(table, Spot::At(&row), &caller).await?;
        let mut writer = self.admit(&tablet, &caller).await?;
        let old = self.read_column(&tablet, &row, column.clone(), &authorizations).await?;

        let Column { family, qualifier } = column;
        let cell = old.clone().unwrap_or(schema::Cell { family, qualifier, ..Default::default() });
        let value = match is_combined(&tablet.rules().settings.iterators, &cell) {
            true => Err(error!(
                InvalidState,
                "a combiner would count the old value twice; put the difference"
            )),
            false => updated(old.map(|old| old.value), update),
        };
        let mutation = value.and_then(|value| {
            // The new version keeps the old one's visibility, and replaces it even if that is from the future.
            let schema::Cell { family, qualifier, visibility, timestamp: oldest, .. } = cell;
            let changes = vec![Change { family, qualifier, value, oldest, ..Change::default() }];
            let mutation = Mutation { row, changes, ttl: None, visibility };
            mutation.validate(table, &[]).map(|()| mutation)
        });
        match mutation {
            Ok(mutation) => {
                self.commit(&tablet, &mut writer, [&mutation], &caller).await?;
                Ok(UpdateReply { envelope: None, value: mutation.changes[0].value.clone() })
            }
            Err(refusal) => self.verify_refusal(&tablet, writer, &caller).await.and(Err(refusal)),
        }
    }

    pub(super) async fn verify_refusal(
        self: &Arc<Self>,
        tablet: &Arc<Tablet>,
        mut writer: MutexGuard<'_, Writer>,
        caller: &Caller,
    ) -> Result<()> {
        self.settle_doubt(tablet, &mut writer, caller).await?;
        drop(writer);
        self.confirm_lock().await
    }
}

fn updated(old: Option<Bytes>, update: Update) -> Result<Bytes> {
    match update {
        Update::Append(suffix) => Ok([old.unwrap_or_default(), suffix].concat().into()),
        Update::Increment(by) => {
            let bytes = old.map_or(Ok([0; 8]), |old| old[..].try_into().map_err(|_| old.len()));
            let not_a_number = |len| {
                error!(InvalidState, "cannot increment a value of {len} bytes; a counter has 8")
            };
            let old = i64::from_be_bytes(bytes.map_err(not_a_number)?);
            let new = old
                .checked_add(by)
                .ok_or_else(|| error!(InvalidState, "{old} + {by} overflows 64 bits"))?;
            Ok(new.to_be_bytes().to_vec().into())
        }
    }
}
