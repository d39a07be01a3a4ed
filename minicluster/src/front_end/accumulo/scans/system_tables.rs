//! The root and metadata tables, as views of the cluster's own metadata. Each has one tablet.
//!
//! Any server can answer for them, since it makes verified reads of the real thing. Clients are sent to the one that
//! hosts the cluster's metadata tablet, so a fault there has the effect that it would have in production.

use std::collections::BTreeMap;

use bytes::Bytes;
use minicluster_storage::RowRange;

use super::{Tablets, offline};
use crate::error::{Result, error};
use crate::front_end::accumulo::catalog::Catalog;
use crate::front_end::accumulo::key::{Entry, Key, KeyRange, TableId, TabletId};
use crate::front_end::accumulo::znodes::{Registration, Znodes, mirror_name, registrations};
use crate::node::Retry;
use crate::schema::{self, Columns, Spot, TabletRow, layout, limits, metadata_key};

/// A table's files are not RFiles. A client that opens one gets an error that names this scheme.
const VOLUME: &str = "minicluster-has-no-rfiles://files";
const TABLET_DIRECTORY: &str = "default_tablet";

/// The entries of a system table's `tablet`, in order. It has at least those in `range` and `columns`.
pub(super) async fn read(
    server: &Tablets,
    tablet: &TabletId,
    range: &KeyRange,
    columns: &Columns,
) -> Result<Vec<Entry>> {
    let (catalog, rows) = (&server.catalog, &range.rows());
    let described = match tablet.table {
        TableId::Root => vec![TableId::Metadata],
        TableId::Metadata => {
            let is_described = |id: &TableId| !matches!(id, TableId::Root | TableId::Metadata);
            catalog.table_ids().await?.into_iter().filter(is_described).collect()
        }
        _ => return Err(error!(NotServing, "the table is offline")),
    };
    let mut tablets = Vec::new();
    for id in described {
        let keys = RowRange::from(format!("{id};")..=format!("{id}<")).intersect(rows);
        if !keys.is_empty() {
            tablets.extend(tablets_of(catalog, id, keys.start()).await?);
        }
    }
    let first = tablets.iter_mut().min_by_key(|tablet| tablet.metadata_row());
    if let Some(Described { id, row, files, .. }) =
        first.filter(|_| offline::is_lookup(range, columns))
        && let Some(table) = catalog.table(id.table).await?.filter(|table| !table.is_online())
        && row.host().is_none()
        && let Some((_, size)) = files.first()
    {
        *files = vec![(server.export(&table, row).await?, *size)];
    }
    let znodes = Znodes::of(&*catalog.instance().await?);
    let servers = registrations(&catalog.zookeeper, &znodes.tablet_servers).await?;
    let mut entries: Vec<_> = tablets.iter().flat_map(|tablet| tablet.entries(&servers)).collect();
    entries.sort_by(|a, b| a.key.cmp(&b.key));
    // A tablet lists a file once for each part that it uses.
    entries.dedup_by(|a, b| a.key == b.key);
    Ok(entries)
}

struct Described {
    id: TabletId,
    row: TabletRow,
    has_logical_time: bool,
    /// Each has a URI and a size.
    files: Vec<(String, u64)>,
}

/// A table's tablets, from the one whose row in the metadata table is `first` or follows it.
async fn tablets_of(catalog: &Catalog, id: TableId, first: &[u8]) -> Result<Vec<Described>> {
    let Some(table) = catalog.table(id).await? else { return Ok(Vec::new()) };
    let (router, attempt) =
        (catalog.client.router(), Retry::forever(catalog.node(), &"").attempt());
    let rows = match id {
        TableId::User(user) => {
            let spot =
                first.strip_prefix(format!("{id};").as_bytes()).map_or(Spot::Before(None), |row| {
                    Spot::At(&row[..row.len().min(limits::MAX_ROW_BYTES)])
                });
            router.scan_metadata(metadata_key::from(user, spot), attempt).await?
        }
        TableId::Metadata => router.tablets(schema::TableId::METADATA, attempt).await?,
        _ => vec![TabletRow::empty(schema::Extent::metadata())],
    };
    let describe = |row: TabletRow| Described {
        id: TabletId { table: id, ..TabletId::from(&row.extent) },
        files: row.files.iter().map(|file| (file_uri(&file.path), file.size)).collect(),
        row,
        has_logical_time: id.user().is_none() || table.settings().conventions.logical_time,
    };
    Ok(rows.into_iter().map(describe).collect())
}

impl Described {
    fn metadata_row(&self) -> Bytes {
        match &self.id.end {
            Some(end) => [format!("{};", self.id.table).as_bytes(), end].concat().into(),
            None => format!("{}<", self.id.table).into(),
        }
    }

    fn entries(&self, servers: &BTreeMap<String, Registration>) -> Vec<Entry> {
        let Self { id: TabletId { previous_end, .. }, row, has_logical_time, files } = self;
        let metadata_row = self.metadata_row();
        let entry = |family: &'static str, qualifier: &str, value: Bytes| {
            let (family, qualifier) = (family.into(), schema::copy(qualifier));
            Entry {
                key: Key {
                    row: metadata_row.clone(),
                    family,
                    qualifier,
                    timestamp: 1,
                    ..Key::default()
                },
                value,
            }
        };
        let previous_end = previous_end.as_ref().map_or(vec![0], |row| [&[1], &row[..]].concat());
        let time = format!("{}{}", if *has_logical_time { 'L' } else { 'M' }, row.time);
        let mut entries = vec![
            entry("srv", "dir", TABLET_DIRECTORY.into()),
            entry("srv", "time", time.into()),
            entry("~tab", "~pr", previous_end.into()),
        ];
        let host = row.host().and_then(|host| servers.get(&mirror_name(&host.lock)));
        entries.extend(host.map(|host| entry("loc", &host.session, host.address.clone().into())));
        // Nothing records how many entries a file has.
        entries
            .extend(files.iter().map(|(uri, size)| entry("file", uri, format!("{size},0").into())));
        entries
    }
}

/// Clients insist on this form.
fn file_uri(path: &str) -> String {
    let table = layout::written_for(path).unwrap_or(schema::TableId::METADATA);
    format!(
        "{VOLUME}/tables/{table}/{TABLET_DIRECTORY}/{}.rf",
        path.rsplit('/').next().unwrap_or(path)
    )
}
