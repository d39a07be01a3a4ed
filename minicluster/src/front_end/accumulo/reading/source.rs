//! What is beneath a stack of iterators: a tablet's entries, without those that are deleted, not chosen or not visible.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use minicluster_storage::internal::ColumnSet;

use crate::error::{Result, error};
use crate::front_end::accumulo::key::{Entry, Key, KeyRange};
use crate::front_end::accumulo::properties::Configuration;
use crate::reading::{Footprint, KeyQuery, Keys, View};
use crate::schema::{Columns, visibility};

#[derive(Clone)]
pub(crate) enum Data {
    Tablet(View),
    /// The entries of a system table, in order.
    Listed(Arc<[Entry]>),
}

/// What a client may see, and has asked to.
pub(crate) struct Viewer {
    pub(crate) authorizations: BTreeSet<Bytes>,
    /// It counts only if it has a qualifier. Families alone are a matter for each seek, which an iterator can widen.
    pub(crate) columns: Columns,
}

/// The families that a seek is for, or that it leaves out. The default takes all.
#[derive(Clone, Default)]
pub(crate) struct Families {
    pub(crate) names: BTreeSet<Bytes>,
    pub(crate) is_inclusive: bool,
}

impl Families {
    pub(crate) fn of(columns: &Columns) -> Self {
        let names = columns.iter().map(|(family, _)| family.clone()).collect();
        Self { names, is_inclusive: !columns.is_all() }
    }

    fn includes(&self, family: &Bytes) -> bool {
        self.names.contains(family) == self.is_inclusive
    }
}

#[derive(Clone)]
pub(crate) struct Source {
    data: Data,
    /// Absent in a flush or a compaction, which sees everything.
    viewer: Option<Arc<Viewer>>,
    /// What stands in for an empty visibility.
    default_visibility: Bytes,
    deletes: Deletes,
}

#[derive(Clone, Copy, PartialEq)]
enum Deletes {
    Hidden,
    Shown,
    /// The table's owner has said that it has none.
    Refused,
}

impl Source {
    pub(crate) fn for_viewer(
        data: Data,
        viewer: Arc<Viewer>,
        configuration: &Configuration<'_>,
    ) -> Self {
        let default_visibility =
            configuration.get("table.security.scan.visibility.default").to_owned().into();
        let is_refused = configuration.get("table.delete.behavior").eq_ignore_ascii_case("fail");
        let deletes = if is_refused { Deletes::Refused } else { Deletes::Hidden };
        Self { data, viewer: Some(viewer), default_visibility, deletes }
    }

    pub(crate) fn for_rewrite(view: View, has_deletes: bool) -> Self {
        let deletes = if has_deletes { Deletes::Shown } else { Deletes::Hidden };
        Self { data: Data::Tablet(view), viewer: None, default_visibility: Bytes::new(), deletes }
    }

    pub(crate) fn viewer(&self) -> Option<&Viewer> {
        self.viewer.as_deref()
    }

    /// What it keeps in memory.
    pub(crate) fn footprint(&self) -> Footprint {
        match &self.data {
            Data::Tablet(view) => view.clone().keys(KeyQuery::all()).shrink(),
            Data::Listed(entries) => {
                Footprint::default().plus(entries.iter().map(Entry::memory).sum())
            }
        }
    }

    /// It may leave out a column's puts beyond the first few `versions`.
    pub(crate) fn read(&self, range: KeyRange, families: Families, versions: u32) -> Reading {
        let position = match &self.data {
            _ if families.is_inclusive && families.names.is_empty() => Position::End,
            Data::Listed(entries) => Position::Listed(
                entries.clone(),
                entries.partition_point(|it| range.starts_after(&it.key)),
            ),
            Data::Tablet(view) => Position::Tablet(Box::new(view.clone().keys(KeyQuery {
                rows: range.rows(),
                start: range.start_key().map(|key| key.clone().into_cell(Bytes::new())),
                columns: self.stored_columns(&families).map(Arc::new),
                versions,
                has_deletes: self.deletes != Deletes::Hidden,
            }))),
        };
        Reading { source: self.clone(), range, families, position }
    }

    fn qualified_columns(&self) -> Option<&Columns> {
        let columns = &self.viewer()?.columns;
        columns.iter().any(|(_, qualifier)| qualifier.is_some()).then_some(columns)
    }

    /// The columns that storage need not read beyond.
    fn stored_columns(&self, families: &Families) -> Option<ColumnSet> {
        let whole = || ColumnSet::new(families.names.iter().map(|family| (&family[..], None)));
        self.qualified_columns()
            .map(Columns::for_storage)
            .or_else(|| families.is_inclusive.then(whole))
    }

    fn is_visible(&self, key: &Key) -> bool {
        let expression =
            if key.visibility.is_empty() { &self.default_visibility } else { &key.visibility };
        self.viewer().is_none_or(|viewer| {
            visibility::evaluate(expression, &|label| viewer.authorizations.contains(label))
                == Ok(true)
        })
    }
}

/// A source's entries in one range.
pub(crate) struct Reading {
    source: Source,
    range: KeyRange,
    families: Families,
    position: Position,
}

enum Position {
    Tablet(Box<Keys>),
    Listed(Arc<[Entry]>, usize),
    End,
}

impl Reading {
    pub(crate) async fn next(&mut self) -> Result<Option<Entry>> {
        while let Some(entry) =
            self.next_stored().await?.filter(|it| !self.range.ends_before(&it.key))
        {
            let Entry { key, .. } = &entry;
            if self.range.starts_after(key) || !self.families.includes(&key.family) {
                continue;
            } else if key.is_delete && self.source.deletes == Deletes::Refused {
                let row = key.row.escape_ascii();
                return Err(error!(
                    InvalidState,
                    "row {row} has a delete, and table.delete.behavior is fail"
                ));
            } else if self.source.is_visible(key) {
                return Ok(Some(entry));
            }
        }
        self.position = Position::End;
        Ok(None)
    }

    async fn next_stored(&mut self) -> Result<Option<Entry>> {
        Ok(match &mut self.position {
            Position::Tablet(keys) => keys.next().await?.map(Entry::from),
            Position::Listed(entries, next) => {
                let columns = self.source.qualified_columns();
                let is_chosen = |Entry { key, .. }: &&Entry| {
                    columns.is_none_or(|it| it.has(&key.family, &key.qualifier))
                };
                entries[*next..].iter().inspect(|_| *next += 1).find(is_chosen).cloned()
            }
            Position::End => None,
        })
    }
}
