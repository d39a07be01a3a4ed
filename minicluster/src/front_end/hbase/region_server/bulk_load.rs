//! Bulk loads: a client names HFiles on this machine, and the server converts and imports them.
//!
//! All of a call's files are converted before any is loaded, so one that is damaged loads nothing. The files
//! themselves stay where they are, as they do in HBase when they are on another filesystem than its own.

use std::fmt::Display;
use std::fs::File;

use minicluster_hbase_client::wire::cells::LATEST;
use minicluster_storage::internal::{Column, Entry, EntryKind, Scope, SortedFileWriter};

use super::write::ttl;
use super::{Region, RegionServer};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::hfile::{FileCell, HFile};
use crate::front_end::hbase::pb::bulk_load_request::File as Named;
use crate::front_end::hbase::pb::{self, BulkLoadRequest, Flag};
use crate::front_end::hbase::wire::entry_kind;
use crate::node::Pacer;
use crate::rpc::Caller;
use crate::schema::limits;
use crate::tablet_server::BulkLoad;

/// All versions of one column are in memory together, since their tombstones have to be written first.
const MAX_COLUMN_BYTES: usize = 1 << 30;

impl RegionServer {
    /// Answers false if a file has rows of another region. The client then splits it, and calls again.
    pub(super) async fn bulk_load(
        &self,
        request: BulkLoadRequest,
        caller: &Caller,
    ) -> Answer<Flag> {
        let region = self.region(&request.region, caller).await?;
        region.require_stored()?;
        let (count, limit) = (request.files.len(), limits::MAX_IMPORT_FILES);
        Class::DoNotRetry.unless(
            count <= limit,
            format_args!("there are {count} files; the limit is {limit}"),
        )?;
        let mut paths = Vec::new();
        for Named { family, path } in &request.files {
            region.tablet.rules().settings.require_family(family)?;
            paths.push(self.tables.site.loadable_file(path)?);
        }
        if paths.is_empty() {
            return Ok(Flag { value: true });
        }
        let mut load = region.tablet.begin_bulk_load(caller).await?;
        for (named, path) in request.files.iter().zip(paths) {
            let input =
                File::open(path).and_then(HFile::open).map_err(|error| refusal(named, error))?;
            if !convert(&region, named, input, &mut load).await? {
                return Ok(Flag { value: false });
            }
        }
        // A family may have been deleted meanwhile.
        let rules = region.tablet.rules();
        request.files.iter().try_for_each(|file| rules.settings.require_family(&file.family))?;
        load.commit().await?;
        Ok(Flag { value: true })
    }
}

fn refusal(file: &Named, cause: impl Display) -> Exception {
    Exception::invalid(format_args!("cannot load {}: {cause}", file.path))
}

/// Returns whether all the file's rows are in the region.
async fn convert(
    region: &Region,
    named: &Named,
    mut input: HFile<File>,
    load: &mut BulkLoad<'_>,
) -> Answer<bool> {
    let mut output = load.create_file().await?;
    let (mut column, mut size, mut pacer) = (Vec::new(), 0, Pacer::default());
    let mut current = None;
    while let Some(next) = input.next().map_err(|error| refusal(named, error))? {
        pacer.step().await;
        if region.require_row(&next.cell.row).is_err() {
            return Ok(false);
        }
        let key = Some((next.cell.row.clone(), next.cell.qualifier.clone()));
        if key != current {
            write_column(named, &mut column, &mut output).await?;
            (current, size) = (key, 0);
        }
        size += next.cell.size();
        limits::check("column", size, MAX_COLUMN_BYTES).map_err(|error| refusal(named, error))?;
        column.push(entry(next, &named.family, load).map_err(|cause| refusal(named, cause))?);
    }
    write_column(named, &mut column, &mut output).await?;
    output.finish().await.map_err(crate::error::Error::from)?;
    Ok(true)
}

/// Of cells with one key, the first counts.
async fn write_column(
    named: &Named,
    column: &mut Vec<Entry>,
    output: &mut SortedFileWriter,
) -> Answer<()> {
    column.sort_by(|a, b| a.key().cmp(&b.key()));
    column.dedup_by(|later, earlier| later.key() == earlier.key());
    for entry in column.drain(..) {
        if output.last_key() >= Some(entry.key()) {
            return Err(refusal(named, "its cells are out of order"));
        }
        output.append(entry.lend()).await.map_err(crate::error::Error::from)?;
    }
    Ok(())
}

fn entry(
    FileCell { cell, ttl: millis }: FileCell,
    wanted: &[u8],
    load: &BulkLoad<'_>,
) -> Result<Entry, String> {
    let kind =
        entry_kind(&cell).map_err(|_| format!("a cell is of the unknown type {}", cell.kind))?;
    let pb::Cell { row, family, qualifier, timestamp, value, .. } = cell;
    if family != wanted {
        return Err(format!("it has a cell of the family {}", family.escape_ascii()));
    } else if timestamp > LATEST {
        return Err("a cell has a negative timestamp".into());
    } else if !(1..=i16::MAX as usize).contains(&row.len()) {
        return Err(format!("a cell has a row of {} bytes", row.len()));
    }
    let sizes = limits::check_column(&family, &qualifier);
    sizes
        .and(limits::check("value", value.len(), limits::MAX_VALUE_BYTES))
        .map_err(|it| it.to_string())?;

    let (column, sequence) = (Column::new(&family, &qualifier), load.sequence(kind));
    let (scope, oldest) = match kind {
        EntryKind::Put => {
            return Ok(Entry::put(&row, column, timestamp, sequence, millis.and_then(ttl), value));
        }
        EntryKind::DeleteVersion => (Scope::Column(column), timestamp),
        EntryKind::DeleteColumn => (Scope::Column(column), 0),
        EntryKind::DeleteFamilyVersion => (Scope::Family(&family), timestamp),
        EntryKind::DeleteFamily | EntryKind::DeleteRow => (Scope::Family(&family), 0),
    };
    Ok(Entry::delete(&row, scope, oldest..=timestamp, sequence))
}
