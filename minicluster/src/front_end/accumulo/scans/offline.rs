//! Offline scans, in which a client reads the RFiles of a table that is offline.
//!
//! The cluster has no RFiles. So when such a client looks a tablet up, an iterator host writes the tablet's entries to
//! one, in its own temporary directory, and the metadata table lists that in place of the tablet's files.

use minicluster_storage::internal::Snapshot;
use xxhash_rust::xxh3::xxh3_128;

use super::Tablets;
use crate::error::Result;
use crate::front_end::accumulo::catalog::Table;
use crate::front_end::accumulo::key::{Key, KeyRange};
use crate::front_end::accumulo::properties::Iterators;
use crate::front_end::accumulo::reading::{Plan, Purpose, Source};
use crate::reading::{Rules, View, add_files};
use crate::schema::{Columns, TabletRow, record};

/// An offline scan asks the metadata table for files, from its tablet's row to `~`, which follows those of all
/// tables. It uses only the first row that it gets.
pub(super) fn is_lookup(range: &KeyRange, columns: &Columns) -> bool {
    !range.ends_before(&Key::first_of("}".into()))
        && columns.iter().any(|(family, _)| family == "file")
}

impl Tablets {
    /// Returns the URI of an RFile with the tablet's entries.
    pub(super) async fn export(&self, table: &Table, tablet: &TabletRow) -> Result<String> {
        let mut job = self.hosts.job("an offline scan", None, &self.catalog).await?;
        let (mut snapshot, files) =
            (Snapshot::default(), self.server.files().open_all(&tablet.files).await?);
        add_files(&mut snapshot, &files);
        let view = View {
            extent: tablet.extent.clone(),
            snapshot,
            rules: Rules::new(table.settings().clone()),
        };
        let (iterators, source) = (Iterators::default(), Source::for_rewrite(view, false));
        job.open(Plan { table: table.id, purpose: Purpose::Flush, iterators, source });
        // The host keeps the file, for the next scan of the same data. Clients insist on a path of this form.
        let content = xxh3_128(&record::encode(&(
            &self.catalog.instance().await?.id,
            &tablet.extent,
            &tablet.files,
        )));
        job.write_file(&format!("tables/{}/offline/{content:x}.rf", table.id)).await
    }
}
