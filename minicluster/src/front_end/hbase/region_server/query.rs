//! What gets and scans have in common: which of a row's cells they return.
//!
//! HBase's order is: times to live and deletes; the time range; the columns; the family's limit on versions;
//! the filter; the reader's limit on versions; each family's offset and limit.
//!
//! For most queries the tablet's own reader gives the same cells as the first four of those steps, and skips
//! what it does not need. The others are *walked*: they take all that is stored for a row, and go through it by
//! [HBase's rules](FamilyCells::read).

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;
use minicluster_hbase_client::wire::cells::LATEST;
use minicluster_storage::internal::{FamilyCells, FamilyRead};

use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::filter::{Fate, Filter};
use crate::front_end::hbase::pb::{self, NamedBytes, TimeRange};
use crate::node::Node;
use crate::rpc::proto::{ColumnChoice, Selection};
use crate::schema::{Cell, CellRef, Columns, TableSettings};

const ALL_TIME: Range<u64> = 0..LATEST;
const ALL_CELLS: Range<usize> = 0..usize::MAX;

pub(super) struct Query {
    pub(super) columns: Columns,
    times: Range<u64>,
    family_times: BTreeMap<Bytes, Range<u64>>,
    filter: Option<Filter>,
    versions: u32,
    /// The positions of the cells to return, within each family.
    page: Range<usize>,
    /// Whether it gets tombstones, what they hide, and surplus versions.
    is_raw: bool,
    is_get: bool,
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
        Ok(Self { is_get: true, ..Self::of_scan(scan, node)? })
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
        Ok(Self {
            columns: columns.into_iter().collect(),
            times: times(scan.time_range.unwrap_or_default())?,
            family_times: family_times.collect::<Answer<_>>()?,
            filter: filter.transpose()?,
            versions: scan.versions.unwrap_or(1),
            page: offset..offset.saturating_add(limit),
            is_raw,
            is_get: false,
            counts_rows: false,
        })
    }

    pub(super) fn check(&self, settings: &TableSettings) -> Answer<()> {
        self.columns.iter().try_for_each(|(family, _)| settings.require_family(family))?;
        let names_columns = self.columns.iter().any(|(_, qualifier)| qualifier.is_some());
        Class::DoNotRetry.unless(!(self.is_raw && names_columns), "a raw scan cannot name columns")
    }

    /// Whether its filter lets no later row pass.
    pub(super) fn is_done(&self) -> bool {
        self.filter.as_ref().is_some_and(Filter::is_done)
    }

    pub(super) fn needs_whole_rows(&self) -> bool {
        self.filter.as_ref().is_some_and(Filter::judges_whole_rows)
    }

    /// Whether a row with none of the wanted cells still makes a difference, to a filter or to a count.
    fn sees_empty_rows(&self) -> bool {
        !self.is_get && (self.filter.is_some() || self.counts_rows)
    }

    pub(super) fn is_walked(&self, settings: &TableSettings) -> bool {
        self.is_raw
            || self.times != ALL_TIME
            || !self.family_times.is_empty()
            || settings.has_min_versions()
            // The tablet's reader does not say which families an empty row is in.
            || self.sees_empty_rows() && !self.columns.is_all()
    }

    /// Whether a query that is not walked returns just the cells that it [admits](Self::admits).
    pub(super) fn is_plain(&self) -> bool {
        self.filter.is_none() && self.page == ALL_CELLS && !self.counts_rows
    }

    /// Whether the cell's family is still there, and its time is wanted.
    pub(super) fn admits(&self, cell: CellRef<'_>, settings: &TableSettings) -> bool {
        settings.has_family(cell.family) && self.times_of(cell.family).contains(&cell.timestamp)
    }

    fn times_of(&self, family: &[u8]) -> &Range<u64> {
        self.family_times.get(family).unwrap_or(&self.times)
    }

    /// A filter is shown all versions, and the reader's limit applies to those that it passes.
    fn versions_before_filter(&self) -> u32 {
        if self.filter.is_some() { u32::MAX } else { self.versions }
    }

    /// What to ask the tablet for.
    pub(super) fn selection(&self, settings: &TableSettings) -> Selection {
        let choice = |(family, qualifier): (&Bytes, Option<&Bytes>)| ColumnChoice {
            family: family.clone(),
            qualifier: qualifier.cloned(),
        };
        let (columns, versions) =
            (self.columns.iter().map(choice).collect(), self.versions_before_filter());
        if !self.is_walked(settings) {
            return Selection { columns, versions, ..Selection::default() };
        }
        Selection {
            columns: if self.sees_empty_rows() { Vec::new() } else { columns },
            // A table's iterators have to run first. They leave every version that is not deleted.
            raw: self.is_raw || settings.iterators.is_empty(),
            surplus: !self.is_raw && !settings.iterators.is_empty(),
            versions: u32::MAX,
            ..Selection::default()
        }
    }

    /// Takes a walked row as far as the filter. Also returns which of the wanted families store anything for it.
    pub(super) fn walk(
        &self,
        row: Vec<FamilyCells>,
        settings: &TableSettings,
    ) -> (Vec<Bytes>, Vec<Cell>) {
        let (mut families, mut cells) = (Vec::new(), Vec::new());
        for family in row {
            let name = family.name.clone();
            let Some(is_whole) =
                self.columns.has_whole(&name).filter(|_| settings.has_family(&name))
            else {
                continue;
            };
            let (times, versions) = (self.times_of(&name).clone(), self.versions_before_filter());
            let entries = family.read(&FamilyRead {
                times,
                versions,
                is_raw: self.is_raw,
                names_columns: !is_whole,
            });
            let is_wanted =
                |cell: &Cell| cell.visibility.is_empty() && self.columns.includes(cell.lend());
            cells.extend(entries.iter().map(|entry| Cell::stored(entry.lend())).filter(is_wanted));
            families.push(name);
        }
        if self.is_raw {
            // In HBase a family's tombstones are cells of the column with an empty qualifier.
            let newest_first = |cell: &Cell| Reverse((cell.timestamp, cell.kind));
            cells.sort_by(|a, b| {
                (a.order().0, newest_first(a)).cmp(&(b.order().0, newest_first(b)))
            });
        }
        (families, cells)
    }

    /// The steps from the filter on. See [`Filter::apply`] for the arguments.
    pub(super) fn shape(
        &mut self,
        key: &Bytes,
        families: &[Bytes],
        cells: Vec<Cell>,
    ) -> Answer<Fate> {
        let fate = match &mut self.filter {
            _ if families.is_empty() => Fate::Unread,
            Some(filter) => filter.apply(key, families, cells, self.versions)?,
            None => Fate::Read(cells),
        };
        Ok(match fate {
            Fate::Read(cells) if self.page != ALL_CELLS => {
                let families = cells.chunk_by(|a, b| a.family == b.family);
                let pages = families
                    .flat_map(|cells| cells.iter().take(self.page.end).skip(self.page.start));
                Fate::Read(pages.cloned().collect())
            }
            other => other,
        })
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
