//! What gets and scans have in common: which of a row's cells they return.
//!
//! HBase's order is: times to live and deletes; the time range; the columns; the family's limit on
//! versions; the filter; the reader's limit on versions; each family's offset and limit. The tablet does
//! as much of that as leaves the result the same.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;

use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::filter::Filter;
use crate::front_end::hbase::pb::{self, NamedBytes, TimeRange};
use crate::node::Node;
use crate::reading::{Rules, keep_newest};
use crate::rpc::proto::{ColumnChoice, Selection};
use crate::schema::{Cell, CellRef};

/// The greatest timestamp. In a write it stands for the server's time.
pub(super) const LATEST: u64 = i64::MAX as u64;
const ALL_TIME: Range<u64> = 0..LATEST;
const ALL_CELLS: Range<usize> = 0..usize::MAX;

pub(super) struct Query {
    pub(super) columns: Vec<ColumnChoice>,
    times: Range<u64>,
    family_times: BTreeMap<Bytes, Range<u64>>,
    filter: Option<Filter>,
    versions: u32,
    /// The positions of the cells to return, within each family.
    page: Range<usize>,
}

impl Query {
    pub(super) fn of_get(get: pb::Get, node: &Node) -> Answer<Self> {
        let scan = pb::Scan {
            families: get.families,
            attributes: get.attributes,
            filter: get.filter,
            time_range: get.time_range,
            family_time_ranges: get.family_time_ranges,
            versions: get.versions,
            family_limit: get.family_limit,
            family_offset: get.family_offset,
            ..Default::default()
        };
        Self::of_scan(scan, node)
    }

    pub(super) fn of_scan(scan: pb::Scan, node: &Node) -> Answer<Self> {
        refuse_unsupported(&scan.attributes)?;
        let mut columns = Vec::new();
        for pb::Family { name, qualifiers } in scan.families {
            let whole = qualifiers.is_empty().then_some(None);
            let chosen = qualifiers.into_iter().map(Some).chain(whole);
            columns
                .extend(chosen.map(|qualifier| ColumnChoice { family: name.clone(), qualifier }));
        }
        let family_times =
            scan.family_time_ranges.into_iter().map(|it| Ok((it.family, times(it.range)?)));
        let filter =
            scan.filter.map(|it| Filter::decode(it, scan.is_reversed, node.world().random()));
        let offset = scan.family_offset as usize;
        Ok(Self {
            columns,
            times: times(scan.time_range.unwrap_or_default())?,
            family_times: family_times.collect::<Answer<_>>()?,
            filter: filter.transpose()?,
            versions: scan.versions.unwrap_or(1),
            page: offset
                ..scan
                    .family_limit
                    .filter(|limit| *limit > 0)
                    .map_or(usize::MAX, |limit| offset.saturating_add(limit as usize)),
        })
    }

    /// Whether its filter lets no later row pass.
    pub(super) fn is_done(&self) -> bool {
        self.filter.as_ref().is_some_and(Filter::is_done)
    }

    pub(super) fn needs_whole_rows(&self) -> bool {
        self.filter.as_ref().is_some_and(Filter::judges_whole_rows)
    }

    fn has_time_range(&self) -> bool {
        self.times != ALL_TIME || !self.family_times.is_empty()
    }

    /// Whether the tablet leaves [`shape`](Self::shape) nothing to do that takes more than one cell.
    pub(super) fn is_plain(&self) -> bool {
        self.filter.is_none() && !self.has_time_range() && self.page == ALL_CELLS
    }

    /// Whether the cell's family is still there, and its time is wanted.
    pub(super) fn admits(&self, cell: CellRef<'_>, Rules { settings, .. }: &Rules) -> bool {
        settings.has_family(cell.family)
            && self.family_times.get(cell.family).unwrap_or(&self.times).contains(&cell.timestamp)
    }

    pub(super) fn selection(&self) -> Selection {
        // A time range can reach a version that newer ones have made surplus.
        let surplus = self.has_time_range();
        let versions = if surplus || self.filter.is_some() { u32::MAX } else { self.versions };
        Selection { columns: self.columns.clone(), versions, surplus, ..Selection::default() }
    }

    pub(super) fn shape(&mut self, mut row: Vec<Cell>, rules: &Rules) -> Answer<Vec<Cell>> {
        row.retain(|cell| self.admits(cell.lend(), rules));
        if self.has_time_range() {
            rules.drop_surplus(&mut row);
        }
        match &mut self.filter {
            Some(filter) if !row.is_empty() => row = filter.apply(row, self.versions)?,
            _ => keep_newest(&mut row, |_| self.versions),
        }
        if self.page != ALL_CELLS {
            let families = row.chunk_by(|a, b| a.family == b.family);
            row = families
                .flat_map(|cells| cells.iter().take(self.page.end).skip(self.page.start))
                .cloned()
                .collect();
        }
        Ok(row)
    }
}

fn times(TimeRange { from, to }: TimeRange) -> Answer<Range<u64>> {
    let (from, to) = (from.unwrap_or(0), to.unwrap_or(LATEST).min(LATEST));
    Class::DoNotRetry
        .unless(from <= to, format_args!("the time range {from}..{to} is reversed"))?;
    Ok(from..to)
}

/// Most attributes are hints, or an application's own. These would change the result.
pub(super) fn refuse_unsupported(attributes: &[NamedBytes]) -> Answer<()> {
    attributes.iter().try_for_each(|NamedBytes { name, value }| match &name[..] {
        "_raw_" if value[..] != [0] => Err(Exception::unsupported("raw scans")),
        "VISIBILITY" => Err(Exception::unsupported("visibility labels through HBase's protocol")),
        "acl" => Err(Exception::unsupported("access control lists on cells")),
        _ => Ok(()),
    })
}
