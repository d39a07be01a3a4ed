//! Bulk import of RFiles.
//!
//! An iterator host reads the files, and the manager writes their entries to one sorted file, which the cluster's own
//! import then loads exactly once. Accumulo moves the RFiles away, so the host deletes them, but only after that.

use std::collections::BTreeMap;
use std::time::Duration;

use minicluster_storage::RowRange;
use minicluster_storage::internal::SortedFileWriter;

use super::Manager;
use super::fate::Operation;
use super::tables::user_table;
use crate::error::Result;
use crate::front_end::accumulo::catalog::Table;
use crate::front_end::accumulo::catalog::permissions::Action;
use crate::front_end::accumulo::exception::{Answer, Exception, TableFault};
use crate::front_end::accumulo::host::Job;
use crate::front_end::accumulo::key::{Entry, Key};
use crate::front_end::accumulo::reading::{End, Limits};
use crate::front_end::thrift_codec::Struct;
use crate::reading::KeyWriter;
use crate::rpc::proto::admin_request::{self as request, Import};
use crate::schema::TabletRow;

const WORK: &str = "a bulk import of RFiles";
const REMOVAL_TIMEOUT: Duration = Duration::from_secs(60);
/// `BulkImportState` in `master.thrift`.
const LOADING: i32 = 4;

impl Manager {
    pub(super) async fn bulk_import(&self, operation: &Operation) -> Answer<()> {
        let table = &self.catalog.table_with_id(&operation.text(0)?).await?;
        operation.user.authorize(Action::BulkImport, table)?;
        let (node, source, stamp_time) =
            (self.catalog.node(), &operation.text(1)?, operation.flag(2)?);
        let status = Struct::default()
            .with(1, node.world().clock.millis().cast_signed())
            .with(2, source.clone());
        let _listing = self.bulk_imports.add(node.serial(), status.with(3, LOADING));

        let scratch = &format!("/tmp/accumulo/{:x}", operation.id);
        let import = |client| async move {
            let (opened, mut job) =
                (user_table(table, &client)?, self.hosts.job(WORK, None, &self.catalog).await?);
            let load_map = job
                .open_files(source)
                .await
                .map_err(|error| TableFault::BadInputDirectory.because("", error))?;
            check_load_map(
                &load_map,
                &opened.tablet_rows().await?,
                table.configuration().max_bulk_tablets(),
            )?;
            let path = format!("{scratch}/{}.sst", node.unique_name());
            self.convert(job, table, stamp_time, &path).await?;
            let import = Import { files: vec![path], stamp_time, directory: String::new() };
            Ok(opened.admin("import into", request::Operation::Import(import)).await?)
        };
        let outcome = self
            .step(operation, 1, import)
            .await
            .map_err(|exception| exception.about(&table.name()));
        // The transaction may still be running, in which case the client asks again.
        if !matches!(outcome, Err(Exception::HangUp(_))) {
            let source = outcome.is_ok().then_some(&source[..]);
            if let Err(error) = self.clean_up(scratch, source).await {
                tracing::warn!(
                    "a bulk import into {} has left files behind: {error}",
                    table.name()
                );
            }
        }
        outcome
    }

    async fn convert(
        &self,
        mut job: Job,
        table: &Table,
        stamps_time: bool,
        path: &str,
    ) -> Result<()> {
        let mut file = SortedFileWriter::create(&*self.fs, path).await?;
        let (mut keys, mut has_more) = (KeyWriter::new(table.settings().conventions, 0), true);
        while has_more {
            let (batch, mut stored) = (job.next(Limits::STREAM).await?, Vec::new());
            for Entry { key, value } in batch.entries {
                // They are to share a timestamp, so they have to be written as ties.
                let timestamp = if stamps_time { 0 } else { key.timestamp };
                stored.extend(keys.push(Key { timestamp, ..key }.into_cell(value))?);
            }
            has_more = batch.end == End::Full;
            stored.extend(if has_more { Vec::new() } else { keys.finish() });
            for entry in stored {
                file.append(entry.lend()).await?;
            }
        }
        Ok(file.finish().await.map(drop)?)
    }

    async fn clean_up(&self, scratch: &str, source: Option<&str>) -> Result<()> {
        // The next manager may be making its own attempt in the same directory.
        let files = self.fs.list(scratch).await?;
        self.catalog.zookeeper.confirm_or_halt(&self.catalog.lock).await?;
        for file in files {
            self.fs.delete(&file.path).await?;
        }
        let Some(source) = source else { return Ok(()) };
        self.hosts.job(WORK, Some(REMOVAL_TIMEOUT), &self.catalog).await?.remove_files(source).await
    }
}

/// Accumulo loads files into whole tablets, and into no more than the table allows for each file.
fn check_load_map(
    map: &[(RowRange, Vec<String>)],
    tablets: &[TabletRow],
    max_tablets: Option<usize>,
) -> Answer<()> {
    let place_of =
        |row| tablets.binary_search_by_key(&row, |tablet| tablet.extent.rows.start()).ok();
    let mut counts = BTreeMap::<&str, usize>::new();
    for (rows, files) in map {
        let places = place_of(rows.start()).zip(rows.end().map_or(Some(tablets.len()), place_of));
        let (first, end) = places.ok_or_else(|| {
            TableFault::ConcurrentMerge
                .because("", "the load map has a row at which no tablet ends")
        })?;
        files.iter().for_each(|file| *counts.entry(file).or_default() += end.saturating_sub(first));
    }
    counts.retain(|_, count| max_tablets.is_some_and(|max| *count > max));
    let cause =
        format!("these files are for more tablets than table.bulk.max.tablets allows: {counts:?}");
    if counts.is_empty() { Ok(()) } else { Err(TableFault::Other.because("", cause)) }
}
