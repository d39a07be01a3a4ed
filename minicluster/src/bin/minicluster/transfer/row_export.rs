//! Exports a line for each row. That has no room for some cells, which are refused rather than changed.

use std::collections::BTreeSet;
use std::io::Write;

use minicluster::{Bytes, Cell, Scan, Table};
use serde::{Serialize, Serializer};

use super::delimited_writer::{Writer, needs_encoding};
use super::header::MAX_FIELDS;
use super::record::bare;
use super::rows::ENCODING;
use super::text::MAX_RECORD_BYTES;
use super::{Format, percent};
use crate::output::{self, Escaped, Failure, Json, Outcome};

const KEY: &str = "row";
/// The key and the encoding take a field each.
const MAX_COLUMNS: usize = MAX_FIELDS - 2;
/// A row of this size can be imported even if each of its bytes takes six to write.
const MAX_ROW_BYTES: usize = MAX_RECORD_BYTES / 6 - (1 << 20);

#[derive(Default)]
struct Row {
    key: Bytes,
    /// Each value under its column's name, which is `family:qualifier`.
    columns: Vec<(String, Bytes)>,
    /// The size of those names and values.
    size: usize,
}

/// Returns how many cells it wrote.
pub(super) async fn write(
    table: &Table,
    scan: Scan,
    format: Format,
    mut out: impl Write,
) -> Outcome<u64> {
    if format == Format::Jsonl {
        return each_row(table, scan, |row| output::write_json(&mut out, row)).await;
    }
    // The header names every column, so a first scan has to find them.
    let (mut names, mut is_encoded) = (BTreeSet::new(), false);
    each_row(table, scan.clone(), |row| {
        is_encoded |= row.needs_encoding(format);
        names.extend(row.columns.iter().map(|(name, _)| name.clone()));
        match names.len() > MAX_COLUMNS {
            true => Err(no_room(&format!("the table has over {MAX_COLUMNS} different columns"))),
            false => Ok(()),
        }
    })
    .await?;
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    // A header of the key alone would not be imported.
    let last = (is_encoded || names.is_empty()).then_some(ENCODING);
    let mut writer = Writer::start(out, format, &[&[KEY], &names[..], last.as_slice()].concat())?;

    let has_changed = || {
        Failure::Other("the table changed after its columns were listed; export it again".into())
    };
    let cells = each_row(table, scan, |row| {
        let mut fields = vec![&b""[..]; 1 + names.len()];
        fields[0] = &row.key;
        for (name, value) in &row.columns {
            fields[1 + names.binary_search(&&**name).map_err(|_| has_changed())?] = value;
        }
        match last {
            Some(_) => Ok(writer.line_with_encoding(&fields)?),
            None if fields[0] == KEY.as_bytes()
                && fields[1..].iter().copied().eq(names.iter().map(|it| it.as_bytes())) =>
            {
                Err(no_room("a row is the same as the header"))
            }
            None if row.needs_encoding(format) => Err(has_changed()),
            None => Ok(writer.line(fields)?),
        }
    })
    .await?;
    writer.finish()?;
    Ok(cells)
}

async fn each_row(
    table: &Table,
    scan: Scan,
    mut take: impl FnMut(&Row) -> Outcome,
) -> Outcome<u64> {
    let (mut scanner, mut row, mut cells) = (table.scan(scan).await?, Row::default(), 0);
    loop {
        let cell = scanner.next().await.transpose()?;
        if !row.columns.is_empty() && cell.as_ref().is_none_or(|cell| cell.row != row.key) {
            take(&row)?;
            row = Row::default();
        }
        let Some(cell) = cell else { return Ok(cells) };
        row.add(cell)?;
        cells += 1;
    }
}

impl Row {
    fn add(&mut self, cell: Cell) -> Outcome {
        let name = [&cell.family[..], b":", &cell.qualifier].concat();
        let is_blank = |bytes| str::from_utf8(bytes).is_ok_and(|text| bare(text).is_empty());
        self.size += name.len() + cell.value.len();
        let flaw = match str::from_utf8(&name) {
            _ if is_blank(&cell.row) => "a blank row key",
            _ if cell.value.is_empty() => "an empty value",
            _ if !cell.visibility.is_empty() => "a visibility",
            _ if self.columns.len() == MAX_COLUMNS || self.size > MAX_ROW_BYTES => {
                "too much before it in its row"
            }
            Ok(text)
                if bare(text) == text
                    && !cell.family.contains(&b':')
                    && !percent::is_needed(&name, &[]) =>
            {
                self.key = cell.row;
                self.columns.push((text.into(), cell.value));
                return Ok(());
            }
            _ => "a name that a header cannot hold",
        };
        Err(no_room(&format!(
            "the cell \"{}\" of row \"{}\" has {flaw}",
            Escaped(&name),
            Escaped(&cell.row)
        )))
    }

    fn needs_encoding(&self, format: Format) -> bool {
        self.columns
            .iter()
            .map(|(_, value)| value)
            .chain([&self.key])
            .any(|field| needs_encoding(format, field))
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let columns = self.columns.iter().map(|(name, value)| (&**name, Json(value)));
        serializer.collect_map([(KEY, Json(&self.key))].into_iter().chain(columns))
    }
}

fn no_room(cause: &str) -> Failure {
    Failure::Other(format!("{cause}, which a line for each row cannot carry; use --layout cells"))
}
