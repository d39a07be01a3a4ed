//! The rows of `hbase:meta` and `hbase:namespace`, made up for each read.
//!
//! Their timestamps are zero. The present would not do: Java asks for a table's state before its own now.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

use bytes::Bytes;
use minicluster_hbase_client::wire::PROTOBUF_MAGIC;
use prost::Message;

use super::catalog::{Listed, Tables};
use super::exception::Answer;
use super::names::{META, MetaKey};
use super::pb::{RegionInfo, ServerName};
use super::znodes;
use crate::schema::{Cell, Instance, TabletRow};

pub(super) type Bounds = (Bound<Bytes>, Bound<Bytes>);

type Column = (&'static str, &'static str, Vec<u8>);

impl Tables {
    /// The rows of the system table `view` within `bounds`, in its order.
    pub(super) async fn view(&self, view: &Listed, bounds: &Bounds) -> Answer<Vec<Vec<Cell>>> {
        let rows = match &view.record.name[..] {
            META => self.meta(bounds).await?,
            _ => {
                let rows = self.namespaces().await?.into_iter();
                rows.map(|(name, it)| (Bytes::from(name), vec![("info", "d", it.encode_to_vec())]))
                    .filter(|(key, _)| bounds.contains(key))
                    .collect()
            }
        };
        let cells = rows.into_iter().map(|(row, columns)| {
            let cell = |(family, qualifier, value): Column| Cell {
                row: row.clone(),
                family: family.into(),
                qualifier: qualifier.into(),
                value: value.into(),
                ..Cell::default()
            };
            columns.into_iter().map(cell).collect()
        });
        Ok(cells.collect())
    }

    async fn meta(&self, (lower, upper): &Bounds) -> Answer<Vec<(Bytes, Vec<Column>)>> {
        let [lower, upper] =
            [lower, upper].map(|bound| bound.as_ref().map(|key| MetaKey::new(key)));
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
            for (region, tablet) in self.regions(&table).await? {
                rows.push((region.name(), self.describe(&table, &region, &tablet, &ports)));
            }
        }
        rows.retain(|(key, _): &(Bytes, _)| (lower, upper).contains(&MetaKey::new(key)));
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
