//! Between the cluster's tablets and HBase's names for regions.

pub(super) use minicluster_hbase_client::wire::names::{DEFAULT_NAMESPACE, META};
use minicluster_storage::RowRange;

use super::pb::{RegionInfo, TableName};
use crate::schema::{Extent, TableId};

pub(super) const SYSTEM_NAMESPACE: &str = "hbase";
pub(super) const NAMESPACES: &str = "hbase:namespace";

/// A region's name leaves out its end, so its id has to change with that. Clients take the greater id for
/// the newer region, also when a table is created again.
pub(super) fn region_id(table: TableId, generation: u32) -> u64 {
    table.0 << 32 | (u64::from(generation) + 1)
}

pub(super) fn region_info(table: &str, extent: &Extent, generation: u32) -> RegionInfo {
    RegionInfo {
        id: region_id(extent.table, generation),
        table: TableName::new(table),
        start: extent.rows.start().clone(),
        end: extent.rows.end().cloned().unwrap_or_default(),
        ..RegionInfo::default()
    }
}

pub(super) fn rows_of(region: &RegionInfo) -> RowRange {
    RowRange::new(region.start.clone(), Some(region.end.clone()).filter(|end| !end.is_empty()))
}

/// A key of `hbase:meta`, cut at its first and its last comma. Meta is in this order, and not its bytes'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MetaKey<'a> {
    pub(super) table: &'a [u8],
    pub(super) start: Option<&'a [u8]>,
    suffix: Option<&'a [u8]>,
}

impl<'a> MetaKey<'a> {
    pub(super) fn new(key: &'a [u8]) -> Self {
        let cut = |bytes: &'a [u8], comma: Option<usize>| match comma {
            Some(comma) => (&bytes[..comma], Some(&bytes[comma + 1..])),
            None => (bytes, None),
        };
        let (table, rest) = cut(key, key.iter().position(|byte| *byte == b','));
        let rest = rest.map(|rest| cut(rest, rest.iter().rposition(|byte| *byte == b',')));
        // Where there is only one comma, HBase compares the whole key in place of the missing last part.
        let suffix = rest.map(|(_, suffix)| suffix.unwrap_or(key));
        Self { table, start: rest.map(|(start, _)| start), suffix }
    }

    /// The table, first row and id of the region that has this name.
    pub(super) fn region(&self) -> Option<(TableId, &'a [u8], u64)> {
        let digits = self.suffix?.split(|byte| *byte == b'.').next()?;
        let id: u64 = str::from_utf8(digits).ok()?.parse().ok()?;
        Some((TableId(id >> 32), self.start?, id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meta_sorts_by_table_then_start_whatever_bytes_they_hold() {
        let keys = [
            "t", "t,,1", "t,", "t,\0,1", "t,a,1", "t,a,999", "t,a,,1", "t,b,1", "t ,,", "t-2", "u",
        ];
        assert!(keys.map(|key| MetaKey::new(key.as_bytes())).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_regions_name_leads_back_to_its_tablet() {
        let extent = Extent { table: TableId(7), rows: ("a,b.c"..).into() };
        let region = region_info("shop:users", &extent, 2);
        let name = region.name();
        assert_eq!(MetaKey::new(&name).region(), Some((TableId(7), &b"a,b.c"[..], region.id)));
        assert!(region.id > region_id(TableId(7), 1) && region.id < region_id(TableId(8), 0));
        assert_eq!(region_info(META, &Extent::metadata(), 0).name(), "hbase:meta,,1");
    }
}
