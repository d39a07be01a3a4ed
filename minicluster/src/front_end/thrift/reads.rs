//! Gets, and the form that rows and cells have in replies.

use bytes::Bytes;
use minicluster_hbase_client::{Cell, Get, Row};

use super::arguments::{Arguments, Attributes, Columns, Timestamp, checked_row};
use super::budget::{self, cost};
use super::exception::{Answer, Exception};
use super::service::{Gateway, Has};
use crate::front_end::thrift_codec::{Map, Struct};

/// Many gets are made a few at a time, so that they end soon after they have passed the [`budget`].
const GETS_AT_A_TIME: usize = 32;
const BYTES_AT_A_TIME: usize = 8 << 20;

impl Gateway {
    pub(super) async fn get_cells(
        &self,
        mut args: Arguments,
        has: Has,
        has_versions: bool,
    ) -> Answer<Vec<Struct>> {
        let (table, row, columns) =
            (self.table(&mut args)?, args.row()?, Columns::of([args.column()?]));
        let before = has.timestamp(&mut args);
        let versions: i32 = if has_versions { args.or_default() } else { 1 };
        let get = get(row, &columns, before, &args.attributes())?;
        let versions = u32::try_from(versions).ok().filter(|count| *count > 0);
        let versions =
            versions.ok_or_else(|| Exception::io("the number of versions has to be positive"))?;
        Ok(table.get(get.versions(versions)).await?.cells().iter().map(cell).collect())
    }

    pub(super) async fn get_row(&self, mut args: Arguments, has: Has) -> Answer<Vec<Struct>> {
        let (table, row, columns) = (self.table(&mut args)?, args.row()?, has.columns(&mut args));
        let get = get(row, &columns, has.timestamp(&mut args), &args.attributes())?;
        Ok(found([table.get(get).await?]))
    }

    pub(super) async fn get_rows(&self, mut args: Arguments, has: Has) -> Answer<Vec<Struct>> {
        let (table, rows) =
            (self.table(&mut args)?, args.required::<Vec<Bytes>>("the list of rows")?);
        let (columns, before, attributes) =
            (has.columns(&mut args), has.timestamp(&mut args), args.attributes());
        let rows = rows.into_iter().map(checked_row).collect::<Answer<Vec<_>>>()?;
        let get = |row: &Bytes| get(row.clone(), &columns, before, &attributes);
        // Java's client sends a single get by itself, and its exception then is not a batch's.
        if let [row] = &rows[..] {
            return Ok(found([table.get(get(row)?).await?]));
        }
        let each = columns.cost() + attributes.cost();
        let (mut results, mut bytes) = (Vec::new(), 0);
        for part in rows.chunks((BYTES_AT_A_TIME / each.max(1)).clamp(1, GETS_AT_A_TIME)) {
            let gets = part.iter().map(get).collect::<Answer<Vec<_>>>()?;
            let part: Result<Vec<_>, _> = table.batch(gets).await.into_iter().collect();
            let part = part.map_err(Exception::of_batch)?;
            bytes += part.iter().map(|row| cost_of(row.key(), row.cells())).sum::<usize>();
            budget::check(bytes)?;
            results.extend(found(part));
        }
        Ok(results)
    }
}

/// A read with a timestamp sees only what is older than that.
fn get(row: Bytes, columns: &Columns, before: Timestamp, attributes: &Attributes) -> Answer<Get> {
    let get =
        attributes.add_to(columns.add_to(Get::new(row), Get::family, Get::column), Get::attribute);
    Ok(before.checked()?.into_iter().fold(get, |get, end| get.time_range(0..end)))
}

fn found(rows: impl IntoIterator<Item = Row>) -> Vec<Struct> {
    let rows = rows.into_iter().filter(|row| !row.is_empty());
    rows.map(|row| row_result(row.key(), row.cells(), false)).collect()
}

pub(super) fn cost_of(key: &Bytes, cells: &[Cell]) -> usize {
    cells.iter().map(|cell| cost([key, &cell.family, &cell.qualifier, &cell.value])).sum()
}

/// A `TCell`.
pub(super) fn cell(cell: &Cell) -> Struct {
    Struct::default().with(1, cell.value.clone()).with(2, cell.timestamp as i64)
}

/// A `TRowResult`, which has its cells either in a list or in a map.
pub(super) fn row_result(key: &Bytes, cells: &[Cell], is_list: bool) -> Struct {
    let name = |cell: &Cell| Bytes::from([&cell.family[..], &cell.qualifier].join(&b':'));
    let (row, columns) =
        (Struct::default().with(1, key.clone()), cells.iter().map(|it| (name(it), cell(it))));
    if is_list {
        let column = |(name, cell)| Struct::default().with(1, name).with(2, cell);
        row.with(3, columns.map(column).collect::<Vec<_>>())
    } else {
        row.with(2, sorted_as_in_java(columns))
    }
}

/// Java orders the keys of such a map by their signed bytes, and a Python `dict` keeps the order that it gets.
pub(super) fn sorted_as_in_java(
    entries: impl Iterator<Item = (Bytes, Struct)>,
) -> Map<Bytes, Struct> {
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by(|(a, _), (b, _)| {
        a.iter().map(|byte| *byte as i8).cmp(b.iter().map(|byte| *byte as i8))
    });
    Map(entries)
}
