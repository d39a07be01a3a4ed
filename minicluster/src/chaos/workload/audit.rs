//! The checks on the healed cluster.

use std::collections::BTreeSet;
use std::time::Duration;

use minicluster_storage::RowRange;

use super::admin::Made;
use super::ledger::Ledger;
use super::worker::Worker;
use super::{COLUMNS, Shared};
use crate::client::{ReadLevel, Scan, Table};
use crate::error::Result;
use crate::schema::{TabletRow, layout};

impl Shared {
    pub(super) async fn audit(&self, made: &Made, ledger: &Ledger<'_>) -> Result<()> {
        self.trial.heal().await?;
        let worker = Worker::new(self).await?;
        worker.scan(RowRange::all(), ReadLevel::Verified, &mut self.rng()).await?;
        self.audit_imports(&worker.table, &made.imports).await?;
        worker.audit_snapshots(&made.snapshots).await?;
        // This fails unless the tablets tile the table.
        worker.table.tablets().await?;
        ledger.check().await?;
        self.audit_files().await
    }

    async fn audit_imports(&self, table: &Table, imports: &[Vec<String>]) -> Result<()> {
        let stored =
            table.scan(Scan::new(..).raw().level(ReadLevel::Verified)).await?.into_vec().await?;
        for rows in imports {
            let counts: Vec<_> = rows
                .iter()
                .map(|row| stored.iter().filter(|cell| cell.row == *row).count())
                .collect();
            if ![0, COLUMNS.len()].iter().any(|whole| counts.iter().all(|count| count == whole)) {
                self.trial.violation(
                    "bad-import",
                    format_args!("the rows {rows:?} have {counts:?} cells"),
                );
            }
        }
        Ok(())
    }

    /// Once pins have expired and the collector has been round, the files are just those in the metadata.
    async fn audit_files(&self) -> Result<()> {
        let (cluster, config) = (self.trial.cluster(), &self.trial.cluster().world().config);
        let pins = config.scan_server_cache.max(config.scanner_lease);
        tokio::time::sleep(pins + 2 * config.maintenance_period + Duration::from_secs(1)).await;
        cluster.heal_all().await?;

        let tablets = cluster.tablet_rows().await?;
        let listed: BTreeSet<_> = tablets.iter().flat_map(TabletRow::paths).cloned().collect();
        let present =
            [cluster.files().await?, cluster.filesystem().list(layout::STAGED).await?].concat();
        let present: BTreeSet<_> = present.into_iter().map(|file| file.path).collect();
        if let Some(missing) = listed.difference(&present).next() {
            self.trial.violation(
                "inconsistent",
                format_args!("the metadata lists {missing}, which is missing"),
            );
        }
        if let Some(stray) = present.difference(&listed).next() {
            self.trial.violation(
                "inconsistent",
                format_args!("{stray} is in no tablet, and was not collected"),
            );
        }
        Ok(())
    }
}
