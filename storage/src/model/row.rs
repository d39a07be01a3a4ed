//! The row that a reader is in, decoded once for all its entries.

use std::borrow::Cow;

use super::Key;
use super::key::{decode_column, decode_part_into};

/// Keeps its buffers from row to row, so that a row with zero bytes costs no allocation.
#[derive(Debug, Default)]
pub struct CurrentRow {
    prefix: Vec<u8>,
    row: Vec<u8>,
}

impl CurrentRow {
    /// Moves to the row of `key`.
    #[inline]
    pub fn enter(&mut self, key: Key<&[u8]>) {
        self.row.clear();
        let (scope, column) = (key.scope(), decode_part_into(&mut self.row, key.scope()));
        self.prefix.clear();
        self.prefix.extend_from_slice(&scope[..scope.len() - column.len()]);
    }

    /// Whether `key` is in the row.
    #[inline]
    pub fn has(&self, key: Key<&[u8]>) -> bool {
        key.is_in_row(&self.prefix)
    }

    /// The same as [`Key::parts`], for a key that is in the row.
    #[inline(always)]
    pub fn parts<'a>(&'a self, key: &'a Key<&[u8]>) -> [Cow<'a, [u8]>; 4] {
        let column = key.scope().get(self.prefix.len()..).unwrap_or_default();
        let [family, qualifier, visibility] = decode_column(column);
        [Cow::Borrowed(&self.row), family, qualifier, visibility]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Column, Entry};

    #[test]
    fn parts_come_out_as_they_went_in_whatever_zeros_they_have() {
        let texts: [&[u8]; 7] =
            [b"", b"\0", b"\0\0", b"\0\xff", b"a", b"a\0", b"longer\0than four"];
        let put = |row, part| {
            Entry::put(row, Column::new(part, row).visibility(part), 1, 1, None, "".into())
        };
        let mut current = CurrentRow::default();
        for row in texts {
            current.enter(put(row, b"f").key());
            for part in texts {
                let entry = put(row, part);
                assert_eq!(current.parts(&entry.key()), [row, part, row, part]);
                assert_eq!(entry.key().parts(), [row, part, row, part]);
                assert_eq!(current.has(put(part, row).key()), part == row);
            }
        }
    }
}
