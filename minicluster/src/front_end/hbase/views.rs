//! The rows of `hbase:meta` and `hbase:namespace`, made up for each read.
//!
//! Their timestamps are zero. The present would not do: Java asks for a table's state before its own now.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Bound, RangeBounds};

use bytes::Bytes;
use minicluster_hbase_client::wire::PROTOBUF_MAGIC;
use prost::Message;

use super::catalog::{Listed, Tables};
use super::exception::Answer;
use super::names::{META, MetaKey, region_info};
use super::pb::{RegionInfo, ServerName};
use super::znodes;
use crate::schema::{Cell, Columns, Instance, Spot, TabletRow};

/// More than any client takes in a lookup.
const REGIONS_OF_A_LOOKUP: u32 = 12;

pub(super) type Bounds = (Bound<Bytes>, Bound<Bytes>);

type Column = (&'static str, &'static str, Vec<u8>);
type Row = (Bytes, Vec<Column>);

/// A read of a system table.
///
/// A client looks a region up by a reverse scan of `hbase:meta`, of which it takes only the first few rows. So
/// such a scan reads those first, and all the others only if it gets that far.
pub(super) struct ViewRows {
    tables: Tables,
    is_meta: bool,
    is_reverse: bool,
    columns: Columns,
    ready: VecDeque<Vec<Cell>>,
    /// The keys that have yet to be read.
    unread: Option<Bounds>,
}

impl ViewRows {
    pub(super) async fn new(
        tables: Tables,
        view: &Listed,
        (bounds, is_reverse): (Bounds, bool),
        columns: Columns,
    ) -> Answer<Self> {
        let (is_meta, ready) = (view.record.name == META, VecDeque::new());
        let nearest =
            if is_meta && is_reverse { tables.nearest(&bounds).await? } else { Vec::new() };
        let upper = nearest.last().map_or(bounds.1, |(key, _)| Bound::Excluded(key.clone()));
        let unread = Some((bounds.0, upper));
        let mut rows = Self { tables, is_meta, is_reverse, columns, ready, unread };
        rows.add(nearest);
        Ok(rows)
    }

    /// The key of the next row.
    pub(super) async fn peek(&mut self) -> Answer<Option<Bytes>> {
        if let Some(bounds) = self.unread.take_if(|_| self.ready.is_empty()) {
            let mut rows = match self.is_meta {
                true => self.tables.meta(&bounds).await?,
                false => self.tables.namespace_rows(&bounds).await?,
            };
            if self.is_reverse {
                rows.reverse();
            }
            self.add(rows);
        }
        Ok(self.ready.front().map(|row| row[0].row.clone()))
    }

    /// The row that [`peek`](Self::peek) has found.
    pub(super) fn next(&mut self) -> Option<Vec<Cell>> {
        self.ready.pop_front()
    }

    /// About how many bytes it holds.
    pub(super) fn memory(&self) -> usize {
        self.ready.iter().flatten().map(Cell::memory).sum()
    }

    fn add(&mut self, rows: Vec<Row>) {
        for (row, columns) in rows {
            let cells = columns.into_iter().map(|(family, qualifier, value)| Cell {
                row: row.clone(),
                family: family.into(),
                qualifier: qualifier.into(),
                value: value.into(),
                ..Cell::default()
            });
            let cells: Vec<_> = cells.filter(|cell| self.columns.includes(cell.lend())).collect();
            self.ready.extend((!cells.is_empty()).then_some(cells));
        }
    }
}

fn meta_bounds((lower, upper): &Bounds) -> (Bound<MetaKey<'_>>, Bound<MetaKey<'_>>) {
    [lower, upper].map(|bound| bound.as_ref().map(|key| MetaKey::new(key))).into()
}

impl Tables {
    async fn namespace_rows(&self, bounds: &Bounds) -> Answer<Vec<Row>> {
        let namespaces = self.namespaces().await?.into_iter();
        let rows =
            namespaces.map(|(name, it)| (name.into(), vec![("info", "d", it.encode_to_vec())]));
        Ok(rows.filter(|(key, _): &Row| bounds.contains(key)).collect())
    }

    /// Some of the last rows of meta within `bounds`, going down, with none left out between them.
    async fn nearest(&self, bounds: &Bounds) -> Answer<Vec<Row>> {
        let bounds = meta_bounds(bounds);
        let (Bound::Included(key) | Bound::Excluded(key)) = bounds.1 else { return Ok(Vec::new()) };
        let table = self.look_for(&String::from_utf8_lossy(key.table)).await?;
        let Some((table, row)) = table.filter(|table| !table.is_system()).zip(key.start) else {
            return Ok(Vec::new());
        };
        let ports = znodes::ports(self.catalog(), &self.znodes.servers).await?;
        let tablets = table.open(&self.client);
        let tablets = tablets.tablet_rows_down_from(Spot::At(row), REGIONS_OF_A_LOOKUP).await?;
        let rows = tablets.iter().map(|tablet| {
            let region = region_info(&table.record.name, &tablet.extent, tablet.generation);
            (region.name(), self.describe(&table, &region, tablet, &ports))
        });
        Ok(rows.filter(|(key, _)| bounds.contains(&MetaKey::new(key))).collect())
    }

    async fn meta(&self, bounds: &Bounds) -> Answer<Vec<Row>> {
        let (lower, upper) = meta_bounds(bounds);
        let tables = [lower, upper].map(|bound| match bound {
            Bound::Included(key) | Bound::Excluded(key) => Bound::Included(key.table),
            Bound::Unbounded => Bound::Unbounded,
        });
        let (ports, mut rows) =
            (znodes::ports(self.catalog(), &self.znodes.servers).await?, Vec::new());
        let listed = match tables {
            // A lookup, which should not take longer for there being other tables.
            [Bound::Included(first), Bound::Included(last)] if first == last => {
                Vec::from_iter(self.look_for(&String::from_utf8_lossy(first)).await?)
            }
            _ => self.all().await?,
        };
        for table in listed {
            let name = &table.record.name;
            if name == META
                || !RangeBounds::<[u8]>::contains(&(tables[0], tables[1]), name.as_bytes())
            {
                continue;
            }
            let state = table.state().encode_to_vec();
            rows.push((name.clone().into(), vec![("table", "state", state)]));
            // A table's own row comes before its regions', and is often all that is wanted.
            let own_key = MetaKey::new(name.as_bytes());
            if matches!(upper, Bound::Included(key) | Bound::Excluded(key) if key == own_key) {
                break;
            }
            for (region, tablet) in self.regions(&table).await? {
                rows.push((region.name(), self.describe(&table, &region, &tablet, &ports)));
            }
        }
        rows.retain(|(key, _): &Row| (lower, upper).contains(&MetaKey::new(key)));
        Ok(rows)
    }

    fn describe(
        &self,
        table: &Listed,
        region: &RegionInfo,
        tablet: &TabletRow,
        ports: &BTreeMap<Instance, ServerName>,
    ) -> Vec<Column> {
        let info = |qualifier, value| ("info", qualifier, value);
        let mut columns =
            vec![info("regioninfo", [PROTOBUF_MAGIC, &region.encode_to_vec()].concat())];
        // Java asks whether a table is disabled only after a server has turned it away. HBase names
        // the last host for that, and any other does as well.
        let stand_in = table.is_disabled().then(|| self.zookeeper.node().instance());
        let server = tablet.server().map(|server| server.instance).or(stand_in);
        if let Some(name) = server.and_then(|server| ports.get(&server)) {
            columns.extend([
                info("seqnumDuringOpen", tablet.epoch.to_be_bytes().into()),
                info("server", name.address().into()),
                info("serverstartcode", name.start_code.to_be_bytes().into()),
                info("sn", name.to_string().into()),
            ]);
        }
        columns.push(info("state", table.state_of(tablet).as_str_name().into()));
        columns
    }
}
