//! What the page shows of a table: a page of rows, one row, or the tablet of a key. Every answer is small,
//! however wide the rows are.

use bytes::Bytes;
use minicluster_storage::RowRange;
use serde::{Deserialize, Serialize};

use super::text::{TabletName, show};
use crate::client::{Client, ReadLevel, Scan, Table};
use crate::error::{Result, error};
use crate::schema::{Cell, json};

const ROWS_PER_PAGE: usize = 20;
/// How many columns a row shows in a page, and how many cells when it is opened.
const PREVIEW_CELLS: usize = 6;
const ROW_CELLS: usize = 500;

/// A row's exact key, in the form that the page sends back.
#[derive(Serialize, Deserialize)]
struct Key(#[serde(with = "json::row")] Bytes);

#[derive(Deserialize)]
pub(super) struct Query {
    table: String,
    /// The row to open or to locate, or the one that a page starts at.
    row: Key,
    #[serde(default)]
    prefix: String,
    #[serde(default)]
    authorizations: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Page {
    rows: Vec<Row>,
    /// Where the next page starts, if there is one.
    next: Option<Key>,
}

#[derive(Serialize)]
pub(super) struct Row {
    key: Key,
    name: String,
    cells: Vec<ShownCell>,
    has_more: bool,
}

#[derive(Serialize)]
struct ShownCell {
    column: String,
    visibility: String,
    /// In digits, since JavaScript's numbers cannot hold every timestamp.
    timestamp: String,
    value: String,
}

impl From<Cell> for ShownCell {
    fn from(cell: Cell) -> Self {
        Self {
            column: format!("{}:{}", show(&cell.family), show(&cell.qualifier)),
            visibility: show(&cell.visibility),
            timestamp: cell.timestamp.to_string(),
            value: show(&cell.value),
        }
    }
}

impl Query {
    /// Each row gets a scan of its own, which skips the rest of the row before it.
    pub(super) async fn page(self, client: &Client) -> Result<Page> {
        let (table, prefix) = (self.table(client).await?, RowRange::prefix(&self.prefix));
        let (mut rows, mut start) = (Vec::new(), self.row.0);
        loop {
            let rest = RowRange::new(start, None).intersect(&prefix);
            if rest.is_empty() {
                return Ok(Page { rows, next: None });
            }
            match first_row(&table, Scan::new(rest), PREVIEW_CELLS).await? {
                Some(row) if rows.len() < ROWS_PER_PAGE => {
                    start = [&row.key.0[..], &[0]].concat().into();
                    rows.push(row);
                }
                next => return Ok(Page { rows, next: next.map(|row| row.key) }),
            }
        }
    }

    /// The row with every version that its table keeps.
    pub(super) async fn row(self, client: &Client) -> Result<Option<Row>> {
        let scan = Scan::new(RowRange::row(&self.row.0)).versions(u32::MAX);
        first_row(&self.table(client).await?, scan, ROW_CELLS).await
    }

    /// It reads only the metadata, so it answers while the tablet's server does not.
    pub(super) async fn tablet(self, client: &Client) -> Result<TabletName> {
        let table = self.table(client).await?;
        let tablet =
            table.tablets().await?.into_iter().find(|it| it.extent.rows.contains(&self.row.0));
        let tablet = tablet.ok_or_else(|| error!(Unavailable, "no tablet holds that row now"))?;
        Ok(TabletName::new(table.name(), &tablet.extent))
    }

    /// Its reads are verified, so that the page never shows a zombie's data as the table's.
    async fn table(&self, client: &Client) -> Result<Table> {
        let table = match &*self.table {
            "!metadata" => client.metadata_table(),
            name => client.table(name).await?,
        };
        Ok(table.with_read_level(ReadLevel::Verified).with_authorizations(&self.authorizations))
    }
}

async fn first_row(table: &Table, scan: Scan, max_cells: usize) -> Result<Option<Row>> {
    let (mut scanner, mut found) = (table.scan(scan.limit(1)).await?, None);
    while let Some(cell) = scanner.next().await.transpose()? {
        let row = found.get_or_insert_with(|| Row {
            key: Key(cell.row.clone()),
            name: show(&cell.row),
            cells: Vec::new(),
            has_more: false,
        });
        if row.cells.len() == max_cells {
            row.has_more = true;
            break;
        }
        row.cells.push(cell.into());
    }
    Ok(found)
}
