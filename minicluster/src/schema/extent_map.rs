//! Finds the tablet that holds a row.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::{Extent, Spot, TableId};

/// A value for each of some tablets that do not overlap.
#[derive(Debug)]
pub(crate) struct ExtentMap<T>(BTreeMap<TableId, BTreeMap<Bytes, (Extent, T)>>);

impl<T> Default for ExtentMap<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> ExtentMap<T> {
    pub(crate) fn find(&self, table: TableId, spot: Spot<'_>) -> Option<&T> {
        self.entry(table, spot).map(|(_, value)| value)
    }

    pub(crate) fn get(&self, extent: &Extent) -> Option<&T> {
        let (found, value) = self.entry(extent.table, Spot::At(extent.rows.start()))?;
        (found == extent).then_some(value)
    }

    fn entry(&self, table: TableId, spot: Spot<'_>) -> Option<&(Extent, T)> {
        use std::ops::Bound::{Excluded, Included, Unbounded};
        let last_start = match spot {
            Spot::At(row) => Included(row),
            Spot::Before(row) => row.map_or(Unbounded, Excluded),
        };
        let mut candidates = self.0.get(&table)?.range::<[u8], _>((Unbounded, last_start));
        candidates.next_back().map(|(_, entry)| entry).filter(|(e, _)| spot.is_in(&e.rows))
    }

    /// The entries that share a row with `extent`, in order.
    pub(crate) fn overlapping(&self, extent: &Extent) -> impl Iterator<Item = &(Extent, T)> {
        let start = extent.rows.start();
        let first = self
            .entry(extent.table, Spot::At(start))
            .map_or(start, |(first, _)| first.rows.start());
        let from_first = self.0.get(&extent.table).map(|table| table.range(first.clone()..));
        let entries = from_first.into_iter().flatten().map(|(_, entry)| entry);
        entries.take_while(|(other, _)| other.overlaps(extent))
    }

    /// Adds an entry, in place of all that it overlaps.
    pub(crate) fn insert(&mut self, extent: Extent, value: T) {
        self.clear(&extent);
        let table = self.0.entry(extent.table).or_default();
        table.insert(extent.rows.start().clone(), (extent, value));
    }

    /// Removes the entries that overlap `extent`.
    pub(crate) fn clear(&mut self, extent: &Extent) {
        let doomed: Vec<_> = self.overlapping(extent).map(|(other, _)| other.clone()).collect();
        doomed.iter().for_each(|other| self.remove(other));
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.0.values_mut().for_each(|table| table.retain(|_, (_, value)| keep(value)));
        self.0.retain(|_, table| !table.is_empty());
    }

    pub(crate) fn remove(&mut self, extent: &Extent) {
        if self.get(extent).is_some() {
            let table = self.0.entry(extent.table).or_default();
            table.remove(extent.rows.start());
            if table.is_empty() {
                self.0.remove(&extent.table);
            }
        }
    }

    /// How many tables have an entry.
    pub(crate) fn tables(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values().flat_map(BTreeMap::values).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_replaces_exactly_those_that_it_overlaps() {
        let (table, other) = (TableId(1), TableId(2));
        let mut map = ExtentMap::default();
        let splits = ["c", "f", "k", "p"].map(Bytes::from);
        for (index, extent) in Extent::whole(table).divide(&splits).into_iter().enumerate() {
            map.insert(extent, index);
        }
        map.insert(Extent::whole(other), 7);
        map.insert(Extent { table, rows: ("d".."k").into() }, 9);

        let found = ["", "c", "d", "j", "k", "z"]
            .map(|row| map.find(table, Spot::At(row.as_bytes())).copied());
        assert_eq!(found, [Some(0), None, Some(9), Some(9), Some(3), Some(4)]);
        assert_eq!(map.find(other, Spot::At(b"d")), Some(&7));

        let ends = [Some(&b"c"[..]), Some(b"d"), Some(b"k"), Some(b"k\0"), None];
        let found = ends.map(|end| map.find(table, Spot::Before(end)).copied());
        assert_eq!(found, [Some(0), None, Some(9), Some(3), Some(4)]);
    }
}
