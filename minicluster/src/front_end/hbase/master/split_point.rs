//! Where HBase splits a region if the client names no row: at the middle block of its largest file.
//!
//! The cells are measured as if each family were in one HFile. So a region is refused, as it is in HBase, if
//! it has too little data for two blocks.

use std::collections::BTreeMap;

use bytes::Bytes;
use minicluster_storage::RowRange;

use crate::client::{Scan, Table};
use crate::error::Result;
use crate::schema::{Cell, TableSettings};

/// What a cell takes in an HFile besides its row, column and value.
const CELL_OVERHEAD: usize = 21;

/// One family's cells, as an HFile would have them.
#[derive(Default)]
struct Blocks {
    block_size: usize,
    /// The first row of each block.
    starts: Vec<Bytes>,
    last_row: Bytes,
    /// How many more bytes the last block takes.
    room: usize,
    size: usize,
}

impl Blocks {
    fn add(&mut self, Cell { row, family, qualifier, value, .. }: Cell) {
        if self.room == 0 {
            // The copy lets go of the batch that the row came in.
            self.starts.push(Bytes::copy_from_slice(&row));
            self.room = self.block_size;
        }
        let size = CELL_OVERHEAD + row.len() + family.len() + qualifier.len() + value.len();
        (self.room, self.size, self.last_row) =
            (self.room.saturating_sub(size), self.size + size, row);
    }

    fn middle(self) -> Option<Bytes> {
        let middle = self.starts.get(self.starts.len() / 2)?;
        (*middle != self.starts[0] && *middle != self.last_row).then(|| middle.clone())
    }
}

pub(super) async fn split_point(
    table: &Table,
    settings: &TableSettings,
    rows: &RowRange,
) -> Result<Option<Bytes>> {
    let mut scanner = table.scan(Scan::new(rows.clone()).versions(u32::MAX)).await?;
    let mut families = BTreeMap::new();
    while let Some(cell) = scanner.next().await.transpose()? {
        let empty = |family: &Bytes| Blocks {
            block_size: settings.block_size(family),
            ..Blocks::default()
        };
        families.entry(cell.family.clone()).or_insert_with_key(empty).add(cell);
    }
    Ok(families.into_values().max_by_key(|blocks| blocks.size).and_then(Blocks::middle))
}
