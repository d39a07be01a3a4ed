//! One of HBase's mutations, and the cluster's mutations that it comes to.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;

use super::query::{LATEST, refuse_unsupported};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::mutation::Kind;
use crate::front_end::hbase::pb::{self, Family};
use crate::front_end::hbase::wire::{Call, CellKind};
use crate::rpc::proto::change::Kind as ChangeKind;
use crate::rpc::proto::{Change, Mutation};
use crate::schema::{Cell, TableSettings, limits};
use crate::tablet_server::counter;

/// With its cells in one place, however they were sent.
pub(super) struct Write {
    request: pb::Mutation,
    cells: Vec<pb::Cell>,
}

impl Write {
    /// Takes its cells from the call's block. Each mutation has to, even one that then fails.
    pub(super) fn claim(mut request: pb::Mutation, call: &mut Call) -> Answer<Self> {
        let mut cells = call.take_cells(request.cell_count)?;
        if let Some(first) = cells.first().filter(|_| request.row.is_empty()) {
            request.row = first.row.clone();
        }
        for pb::mutation::Columns { family, columns } in std::mem::take(&mut request.families) {
            for pb::mutation::Column { qualifier, value, timestamp, delete_kind, tags } in columns {
                if !tags.is_empty() {
                    return Err(Exception::unsupported("tags on cells"));
                }
                let (kind, timestamp) = match request.kind() {
                    Kind::Delete => {
                        (CellKind::DELETES.get(delete_kind as usize).copied(), timestamp)
                    }
                    _ => (Some(CellKind::Put), timestamp.or(request.timestamp)),
                };
                let (kind, timestamp) =
                    (kind.map_or(0, |kind| kind as u32), timestamp.unwrap_or(LATEST));
                let (row, family) = (request.row.clone(), family.clone());
                cells.push(pb::Cell { row, family, qualifier, timestamp, kind, value });
            }
        }
        Ok(Self { request, cells })
    }

    pub(super) fn row(&self) -> &Bytes {
        &self.request.row
    }

    /// Whether it is an increment or an append.
    pub(super) fn is_delta(&self) -> bool {
        matches!(self.request.kind(), Kind::Increment | Kind::Append)
    }

    pub(super) fn nonce(&self) -> u64 {
        if self.is_delta() { self.request.nonce } else { 0 }
    }

    pub(super) fn returns_cells(&self) -> bool {
        self.is_delta() && self.attribute("_rr_") != Some(&[0])
    }

    fn attribute(&self, name: &str) -> Option<&[u8]> {
        self.request.attributes.iter().rfind(|it| it.name == name).map(|it| &it.value[..])
    }

    pub(super) fn check(&self, settings: &TableSettings) -> Answer<()> {
        let require = |holds, cause| Class::DoNotRetry.unless(holds, cause);
        require(Kind::try_from(self.request.kind).is_ok(), "the mutation is of an unknown kind")?;
        require(
            (1..=i16::MAX as usize).contains(&self.row().len()),
            "a row takes 1 to 32,767 bytes",
        )?;
        require(self.request.timestamp() <= LATEST, "a timestamp cannot be negative")?;
        refuse_unsupported(&self.request.attributes)?;
        self.cells.iter().try_for_each(|cell| {
            require(cell.row == self.row(), "a cell is of another row than its mutation")?;
            require(cell.timestamp <= LATEST, "a timestamp cannot be negative")?;
            settings.require_family(&cell.family)
        })
    }

    /// The stored cells that it depends on, if any.
    pub(super) fn reads(&self) -> Option<pb::Get> {
        let cells = self.cells.iter().filter(|cell| self.is_delta() || deletes_newest(cell));
        let column = |cell: &pb::Cell| Family {
            name: cell.family.clone(),
            qualifiers: vec![cell.qualifier.clone()],
        };
        let families: Vec<_> = cells.map(column).collect();
        (!families.is_empty()).then(|| pb::Get {
            versions: Some(if self.is_delta() { 1 } else { families.len() as u32 }),
            time_range: self.request.time_range.filter(|_| self.is_delta()),
            families,
            ..Default::default()
        })
    }

    /// Given what it [reads](Self::reads), and the time. A put at the server's time is no older than `oldest`.
    pub(super) fn translate(
        self,
        stored: Vec<Cell>,
        now: u64,
        oldest: u64,
    ) -> Answer<Vec<Mutation>> {
        let (row, ttl) = (self.row().clone(), self.ttl()?);
        let mutation =
            |changes, ttl| Mutation { row: row.clone(), changes, ttl, ..Mutation::default() };
        let (kind, mut stored) = (self.request.kind(), Stored::new(stored));
        let cells = self.cells.into_iter();
        let changes: Vec<_> = match kind {
            Kind::Put => cells.map(|cell| put(cell, now.max(oldest))).collect::<Answer<_>>()?,
            Kind::Delete if cells.len() == 0 => {
                let timestamp = self.request.timestamp.and_then(explicit).or(Some(now));
                vec![Change { kind: ChangeKind::DeleteRow.into(), timestamp, ..Change::default() }]
            }
            Kind::Delete => cells
                .filter_map(|cell| delete(cell, &mut stored, now).transpose())
                .collect::<Answer<_>>()?,
            // Each new cell keeps the old one's time to live, so each is a mutation of its own.
            Kind::Increment | Kind::Append => {
                let mut size = 0;
                let update = |cell: pb::Cell| {
                    let old = stored.versions(&cell).front().cloned();
                    size += old.as_ref().map_or(0, |old| old.value.len());
                    limits::check("mutation", size, limits::MAX_MUTATION_BYTES)?;
                    let ttl = ttl.or(old.as_ref().and_then(|old| old.ttl));
                    Ok(mutation(vec![updated(kind, cell, old, now)?], ttl))
                };
                return cells.map(update).collect();
            }
        };
        Ok(if changes.is_empty() { Vec::new() } else { vec![mutation(changes, ttl)] })
    }

    fn ttl(&self) -> Answer<Option<u64>> {
        let Some(bytes) = self.attribute("_ttl") else { return Ok(None) };
        let millis =
            bytes.try_into().map_err(|_| Exception::invalid("a time to live takes 8 bytes"))?;
        Ok(explicit(i64::from_be_bytes(millis).max(1) as u64))
    }
}

/// Each column's versions, newest first.
struct Stored(BTreeMap<(Bytes, Bytes), VecDeque<Cell>>);

impl Stored {
    fn new(cells: Vec<Cell>) -> Self {
        let mut stored = Self(Default::default());
        for cell in cells {
            stored
                .0
                .entry((cell.family.clone(), cell.qualifier.clone()))
                .or_default()
                .push_back(cell);
        }
        stored
    }

    fn versions(&mut self, of: &pb::Cell) -> &mut VecDeque<Cell> {
        self.0.entry((of.family.clone(), of.qualifier.clone())).or_default()
    }
}

fn explicit(timestamp: u64) -> Option<u64> {
    (timestamp != LATEST).then_some(timestamp)
}

fn deletes_newest(cell: &pb::Cell) -> bool {
    cell.kind == CellKind::DeleteVersion as u32 && cell.timestamp == LATEST
}

fn wrong_kind(cell: &pb::Cell) -> Exception {
    Exception::invalid(format_args!("a cell of type {} does not belong in its mutation", cell.kind))
}

fn put(cell: pb::Cell, now: u64) -> Answer<Change> {
    if cell.kind != CellKind::Put as u32 {
        return Err(wrong_kind(&cell));
    }
    let pb::Cell { family, qualifier, value, timestamp, .. } = cell;
    let timestamp = explicit(timestamp).or(Some(now));
    Ok(Change { family, qualifier, value, timestamp, ..Change::default() })
}

/// Nothing, if it deletes the newest version of a column that has no more.
fn delete(cell: pb::Cell, stored: &mut Stored, now: u64) -> Answer<Option<Change>> {
    let kind = CellKind::DELETES.into_iter().find(|kind| *kind as u32 == cell.kind);
    let timestamp = explicit(cell.timestamp);
    let (scope, only) = match kind.ok_or_else(|| wrong_kind(&cell))? {
        CellKind::DeleteVersion => {
            let newest = || stored.versions(&cell).pop_front().map(|newest| newest.timestamp);
            let Some(version) = timestamp.or_else(newest) else { return Ok(None) };
            (ChangeKind::DeleteColumn, Some(version))
        }
        CellKind::DeleteFamilyVersion => (ChangeKind::DeleteFamily, Some(timestamp.unwrap_or(now))),
        CellKind::DeleteFamily => (ChangeKind::DeleteFamily, None),
        _ => (ChangeKind::DeleteColumn, None),
    };
    Ok(Some(Change {
        kind: scope.into(),
        family: cell.family,
        qualifier: cell.qualifier,
        timestamp: only.or(timestamp).or(Some(now)),
        oldest: only.unwrap_or(0),
        ..Change::default()
    }))
}

fn updated(kind: Kind, mut cell: pb::Cell, old: Option<Cell>, now: u64) -> Answer<Change> {
    let wrong_width =
        |len| Exception::invalid(format!("Field is not a long, it's {len} bytes wide"));
    let number = |value| counter(value).map_err(wrong_width);
    let old_value = old.as_ref().map(|old| &old.value[..]);
    cell.value = match kind {
        Kind::Append => [old_value.unwrap_or_default(), &cell.value].concat().into(),
        _ => {
            let sum = number(Some(&cell.value))?.wrapping_add(number(old_value)?);
            sum.to_be_bytes().to_vec().into()
        }
    };
    let Some(old) = old else { return put(cell, now) };
    // HBase also passes an old cell of this very millisecond. A fast counter would then outrun the clock,
    // and with it later puts and deletes.
    put(
        pb::Cell { timestamp: LATEST, ..cell },
        if old.timestamp > now { old.timestamp + 1 } else { now },
    )
}
