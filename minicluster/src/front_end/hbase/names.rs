//! What HBase calls tables, regions and servers. Clients compute the same names, so every byte counts.

use std::fmt;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::pb::region_specifier::Kind;
use super::pb::{RegionInfo, RegionSpecifier, ServerName, TableName};
use crate::schema::{Extent, TableId};

pub(super) const DEFAULT_NAMESPACE: &str = "default";
pub(super) const SYSTEM_NAMESPACE: &str = "hbase";
pub(super) const META: &str = "hbase:meta";
pub(super) const NAMESPACES: &str = "hbase:namespace";

impl TableName {
    pub(super) fn new(name: &str) -> Self {
        let (namespace, qualifier) = name.split_once(':').unwrap_or((DEFAULT_NAMESPACE, name));
        Self { namespace: namespace.into(), qualifier: qualifier.into() }
    }

    /// With its namespace, even if that is the default one.
    pub(super) fn with_namespace(&self) -> String {
        format!("{}:{}", self.namespace, self.qualifier)
    }
}

/// The table's name in the cluster, too.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace[..] {
            "" | DEFAULT_NAMESPACE => f.write_str(&self.qualifier),
            namespace => write!(f, "{namespace}:{}", self.qualifier),
        }
    }
}

/// A region's name leaves out its end, so its id has to change with that. Clients take the greater id for
/// the newer region, also when a table is created again.
pub(super) fn region_id(table: TableId, generation: u32) -> u64 {
    table.0 << 32 | (u64::from(generation) + 1)
}

impl RegionInfo {
    pub(super) fn new(table: &str, extent: &Extent, generation: u32) -> Self {
        Self {
            id: region_id(extent.table, generation),
            table: TableName::new(table),
            start: extent.rows.start().clone(),
            end: extent.rows.end().cloned().unwrap_or_default(),
            ..Self::default()
        }
    }

    pub(super) fn rows(&self) -> RowRange {
        RowRange::new(self.start.clone(), Some(self.end.clone()).filter(|end| !end.is_empty()))
    }

    /// `table,start,id`.
    fn key(&self) -> Vec<u8> {
        let (table, id) = (self.table.to_string(), self.id.to_string());
        [table.as_bytes(), &self.start, id.as_bytes()].join(&b',')
    }

    fn is_meta(&self) -> bool {
        self.table.to_string() == META
    }

    pub(super) fn encoded_name(&self) -> String {
        // Meta's dates from before names had an MD5 in them.
        if self.is_meta() { "1588230740".into() } else { format!("{:x}", md5::compute(self.key())) }
    }

    pub(super) fn name(&self) -> Bytes {
        let suffix =
            if self.is_meta() { String::new() } else { format!(".{}.", self.encoded_name()) };
        [self.key(), suffix.into_bytes()].concat().into()
    }

    pub(super) fn specifier(&self) -> RegionSpecifier {
        RegionSpecifier { kind: Kind::Name.into(), value: self.name() }
    }

    /// Clients are careless about which kind of name they say that they send.
    pub(super) fn is(&self, named: &RegionSpecifier) -> bool {
        named.value == self.encoded_name() || named.value == self.name()
    }
}

impl fmt::Display for RegionSpecifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.escape_ascii().fmt(f)
    }
}

/// A key of `hbase:meta`, cut at its first and its last comma. Meta is in this order, and not its bytes'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MetaKey<'a> {
    pub(super) table: &'a [u8],
    start: Option<&'a [u8]>,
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

impl ServerName {
    /// `host:port`, with brackets around an IPv6 address.
    pub(super) fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let (host, (port, start_code)) =
            name.split_once(',').and_then(|(host, rest)| Some((host, rest.split_once(',')?)))?;
        Some(Self {
            host: host.into(),
            port: port.parse().ok()?,
            start_code: start_code.parse().ok()?,
        })
    }
}

impl fmt::Display for ServerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{}", self.host, self.port, self.start_code)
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
        let region = RegionInfo::new("shop:users", &extent, 2);
        let name = region.name();
        assert_eq!(MetaKey::new(&name).region(), Some((TableId(7), &b"a,b.c"[..], region.id)));
        assert!(region.id > region_id(TableId(7), 1) && region.id < region_id(TableId(8), 0));
        assert_eq!(RegionInfo::new(META, &Extent::metadata(), 0).name(), "hbase:meta,,1");
    }
}
