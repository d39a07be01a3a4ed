//! What gets and scans have in common: which of a row's cells they return.
//!
//! HBase's order is: times to live and deletes; the time range; the columns; the family's limit on versions;
//! the filter; the reader's limit on versions; each family's offset and limit.
//!
//! Storage takes the first four of those steps, given the query's [`Window`], and a [`Walk`] takes the rest.

use std::ops::Range;
use std::sync::Arc;

use minicluster_hbase_client::wire::cells::LATEST;
use minicluster_storage::internal::Window;

use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::filter::{Filter, Walk};
use crate::front_end::hbase::pb::{self, NamedBytes, TimeRange};
use crate::node::Node;
use crate::rpc::proto::{ColumnChoice, Selection};
use crate::schema::{Columns, TableSettings};

const ALL_TIME: Range<u64> = 0..LATEST;
const ALL_CELLS: Range<usize> = 0..usize::MAX;

pub(super) struct Query {
    pub(super) columns: Columns,
    pub(super) window: Arc<Window>,
    /// Until the [walk](Self::start_walk) takes it.
    pub(super) filter: Option<Filter>,
    versions: u32,
    /// A filter is shown all versions, and the reader's limit applies to those that it passes.
    pub(super) versions_before_filter: u32,
    /// The positions of the cells to return, within each family.
    page: Range<usize>,
    /// Whether it gets tombstones, what they hide, and surplus versions.
    pub(super) is_raw: bool,
    /// Whether its client is told how many rows were scanned.
    pub(super) counts_rows: bool,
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
        let is_raw = scan.attributes.iter().any(|it| it.name == "_raw_" && it.value[..] != [0]);
        let mut columns = Vec::new();
        for pb::Family { name, qualifiers } in scan.families {
            let whole = qualifiers.is_empty().then_some(None);
            columns
                .extend(qualifiers.into_iter().map(Some).chain(whole).map(|it| (name.clone(), it)));
        }
        let family_times =
            scan.family_time_ranges.into_iter().map(|it| Ok((it.family, times(it.range)?)));
        let filter =
            scan.filter.map(|it| Filter::decode(it, scan.is_reversed, node.world().random()));
        // HBase looks at the limit only after it has taken a cell.
        let limit = scan.family_limit.map_or(usize::MAX, |limit| limit.max(1) as usize);
        let offset = scan.family_offset as usize;
        let columns: Columns = columns.into_iter().collect();
        let named = columns.iter().filter(|(family, _)| columns.has_whole(family) == Some(false));
        let window = Window {
            times: times(scan.time_range.unwrap_or_default())?,
            family_times: family_times.collect::<Answer<_>>()?,
            named_families: named.map(|(family, _)| family.clone()).collect(),
        };
        let versions = scan.versions.unwrap_or(1);
        Ok(Self {
            columns,
            window: Arc::new(window),
            versions,
            versions_before_filter: if filter.is_some() { u32::MAX } else { versions },
            filter: filter.transpose()?,
            page: offset..offset.saturating_add(limit),
            is_raw,
            counts_rows: false,
        })
    }

    pub(super) fn check(&self, settings: &TableSettings) -> Answer<()> {
        self.columns.iter().try_for_each(|(family, _)| settings.require_family(family))?;
        let names_columns = self.columns.iter().any(|(_, qualifier)| qualifier.is_some());
        Class::DoNotRetry.unless(!(self.is_raw && names_columns), "a raw scan cannot name columns")
    }

    /// Whether a walk would keep every cell, and count nothing.
    pub(super) fn is_plain(&self) -> bool {
        self.filter.is_none() && self.page == ALL_CELLS && !self.counts_rows
    }

    pub(super) fn has_time_range(&self) -> bool {
        self.window.times != ALL_TIME || !self.window.family_times.is_empty()
    }

    pub(super) fn wants_family(&self, family: &[u8], settings: &TableSettings) -> bool {
        self.columns.has_whole(family).is_some() && settings.has_family(family)
    }

    /// What to ask the tablet for.
    pub(super) fn selection(&self) -> Selection {
        let choices = self.columns.iter().map(|(family, qualifier)| ColumnChoice {
            family: family.clone(),
            qualifier: qualifier.cloned(),
        });
        let (versions, raw) = (self.versions_before_filter, self.is_raw);
        Selection { columns: choices.collect(), versions, raw, ..Selection::default() }
    }

    pub(super) fn start_walk(&mut self, settings: &TableSettings) -> Walk {
        // Of a raw scan's cells, a filter counts the tombstones as versions too, and nothing else does.
        let versions = if self.is_raw && self.filter.is_none() { u32::MAX } else { self.versions };
        let declared = settings.families.keys().map(|family| &family.0);
        let families = (settings.declared_only && self.filter.is_some())
            .then(|| declared.filter(|it| self.wants_family(it, settings)).cloned().collect());
        Walk::new(self.filter.take(), versions, self.page.clone(), families)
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
    attributes.iter().try_for_each(|attribute| match &attribute.name[..] {
        "VISIBILITY" => Err(Exception::unsupported("visibility labels through HBase's protocol")),
        "acl" => Err(Exception::unsupported("access control lists on cells")),
        _ => Ok(()),
    })
}
