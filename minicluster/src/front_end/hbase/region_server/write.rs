//! One of HBase's mutations, and the cluster's mutations that it comes to.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use minicluster_hbase_client::wire::cells::{LATEST, MAX_ROW_BYTES};
use minicluster_storage::internal::EntryKind;

use super::query::refuse_unsupported;
use crate::front_end::hbase::descriptor::Attributes;
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::mutation::Kind;
use crate::front_end::hbase::pb::{self, Family};
use crate::front_end::hbase::site::{MAX_CELL_SIZE, Site};
use crate::front_end::hbase::wire::{Call, entry_kind, wire_kind};
use crate::rpc::proto::change::Kind as ChangeKind;
use crate::rpc::proto::{Change, Mutation};
use crate::schema::{Cell, TableSettings, limits};
use crate::tablet_server::counter;

/// The kinds of tombstone, in the order of their numbers inside a message.
const DELETES: [EntryKind; 4] = [
    EntryKind::DeleteVersion,
    EntryKind::DeleteColumn,
    EntryKind::DeleteFamily,
    EntryKind::DeleteFamilyVersion,
];

/// With its cells in one place, however they were sent. Each cell's own kind says what it does, so a put can
/// hold tombstones.
pub(super) struct Write {
    request: pb::Mutation,
    cells: Vec<pb::Cell>,
}

/// What a table's descriptor says about writes.
#[derive(Clone, Copy)]
pub(super) struct WriteRules {
    is_read_only: bool,
    max_cell_size: usize,
}

impl WriteRules {
    pub(super) fn new(settings: &TableSettings, site: &Site) -> Self {
        let attributes = Attributes::of(settings);
        let limit =
            attributes.number(MAX_CELL_SIZE, site.max_cell_size).unwrap_or(site.max_cell_size);
        let max_cell_size =
            usize::try_from(limit).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX);
        Self { is_read_only: attributes.flag("READONLY", false), max_cell_size }
    }

    /// HBase makes these checks first. They fail all writes that came together, and come before a condition.
    pub(super) fn admit<'a>(self, writes: impl IntoIterator<Item = &'a Write>) -> Answer<()> {
        writes
            .into_iter()
            .flat_map(|write| &write.cells)
            .try_for_each(|cell| self.check_size(cell))?;
        Class::DoNotRetry.unless(!self.is_read_only, "region is read only")
    }

    fn check_size(self, cell: &pb::Cell) -> Answer<()> {
        let (size, limit) = (cell.size(), self.max_cell_size);
        let cause =
            format_args!("Cell with size {size} exceeds limit of {limit} bytes ({MAX_CELL_SIZE})");
        Class::DoNotRetry.unless(size <= limit, cause)
    }
}

/// What a write is translated with.
pub(super) struct Circumstances<'a> {
    pub(super) settings: &'a TableSettings,
    pub(super) rules: WriteRules,
    /// The cells that it [reads](Write::reads).
    pub(super) stored: Vec<Cell>,
    pub(super) now: u64,
    /// A put at the server's time is no older than this.
    pub(super) oldest: u64,
}

impl Write {
    /// Takes its cells from the call's block. Each mutation has to, even one that then fails.
    pub(super) fn claim(mut request: pb::Mutation, call: &mut Call) -> Answer<Self> {
        let mut cells = call.take_cells(request.cell_count)?;
        if let Some(first) = cells.first().filter(|_| request.row.is_empty()) {
            request.row = first.row.clone();
        }
        for pb::mutation::Columns { family, columns } in std::mem::take(&mut request.families) {
            let family_start = cells.len();
            for pb::mutation::Column { qualifier, value, timestamp, delete_kind, tags } in columns {
                if !tags.is_empty() {
                    return Err(Exception::unsupported("tags on cells"));
                }
                let (delete_kind, timestamp) = match request.kind() {
                    Kind::Delete => (delete_kind.or(Some(0)), timestamp),
                    Kind::Put => (delete_kind, timestamp.or(request.timestamp)),
                    Kind::Increment | Kind::Append => (None, timestamp),
                };
                let kind =
                    delete_kind.map_or(Some(&EntryKind::Put), |kind| DELETES.get(kind as usize));
                if request.kind() == Kind::Delete && kind == Some(&EntryKind::DeleteFamily) {
                    // HBase takes this to cover the family's tombstones before it, whatever their timestamps.
                    cells.truncate(family_start);
                }
                let (kind, timestamp) =
                    (kind.map_or(0, |kind| wire_kind(*kind) as u32), timestamp.unwrap_or(LATEST));
                let (row, family) = (request.row.clone(), family.clone());
                cells.push(pb::Cell { row, family, qualifier, timestamp, kind, value });
            }
        }
        let mut write = Self { request, cells };
        if write.is_delta() {
            // The new cells are returned in this order.
            write.cells.sort_by(|a, b| (&a.family, &a.qualifier).cmp(&(&b.family, &b.qualifier)));
        }
        Ok(write)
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

    /// For each put that it comes to, whether that is returned to the client.
    pub(super) fn returned_puts(&self) -> impl Iterator<Item = bool> {
        let is_returned = self.is_delta() && self.attribute("_rr_") != Some(&[0]);
        let is_put = |cell: &&pb::Cell| self.is_delta() || entry_kind(cell) == Ok(EntryKind::Put);
        self.cells.iter().filter(is_put).map(move |_| is_returned)
    }

    fn attribute(&self, name: &str) -> Option<&[u8]> {
        self.request.attributes.iter().rfind(|it| it.name == name).map(|it| &it.value[..])
    }

    pub(super) fn check(&self, settings: &TableSettings) -> Answer<()> {
        let require = |holds, cause| Class::DoNotRetry.unless(holds, cause);
        require(Kind::try_from(self.request.kind).is_ok(), "the mutation is of an unknown kind")?;
        require((1..=MAX_ROW_BYTES).contains(&self.row().len()), "a row takes 1 to 32,767 bytes")?;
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
        let cells = self.cells.iter().filter(|cell| self.is_delta() || self.deletes_newest(cell));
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

    /// Only in a delete does HBase look up which version is the newest.
    fn deletes_newest(&self, cell: &pb::Cell) -> bool {
        self.request.kind() == Kind::Delete
            && cell.timestamp == LATEST
            && entry_kind(cell) == Ok(EntryKind::DeleteVersion)
    }

    pub(super) fn translate(mut self, circumstances: Circumstances<'_>) -> Answer<Vec<Mutation>> {
        let Circumstances { settings, rules, stored, now, oldest } = circumstances;
        let (ttl, cells) = (self.ttl()?, std::mem::take(&mut self.cells));
        let mutation = |changes, ttl| Mutation {
            row: self.row().clone(),
            changes,
            ttl,
            ..Mutation::default()
        };
        let (kind, mut stored) = (self.request.kind(), Stored::new(stored));
        let changes: Vec<_> = match kind {
            Kind::Delete if cells.is_empty() => {
                delete_row(settings, self.request.timestamp.and_then(explicit).unwrap_or(now))
            }
            Kind::Put | Kind::Delete => {
                let now = if kind == Kind::Put { now.max(oldest) } else { now };
                let convert = |cell: pb::Cell| {
                    // With no version to delete, the tombstone hides a put that gets this very time.
                    let newest =
                        self.deletes_newest(&cell).then(|| stored.versions(&cell).pop_front());
                    let time = newest.flatten().map_or(now, |newest| newest.timestamp);
                    Ok(change(entry_kind(&cell)?, cell, time))
                };
                cells.into_iter().map(convert).collect::<Answer<_>>()?
            }
            // Each new cell keeps the old one's time to live, so each is a mutation of its own.
            Kind::Increment | Kind::Append => {
                let mut size = 0;
                let update = |cell: pb::Cell| {
                    let old = stored.versions(&cell).front();
                    size += old.map_or(0, |old| old.value.len());
                    limits::check("mutation", size, limits::MAX_MUTATION_BYTES)?;
                    let cell = updated(kind, cell, old, now)?;
                    rules.check_size(&cell)?;
                    let ttl = ttl.or(old.and_then(|old| old.ttl));
                    Ok(mutation(vec![change(EntryKind::Put, cell, now)], ttl))
                };
                return cells.into_iter().map(update).collect();
            }
        };
        Ok(if changes.is_empty() { Vec::new() } else { vec![mutation(changes, ttl)] })
    }

    fn ttl(&self) -> Answer<Option<u64>> {
        let Some(bytes) = self.attribute("_ttl") else { return Ok(None) };
        let millis =
            bytes.try_into().map_err(|_| Exception::invalid("a time to live takes 8 bytes"))?;
        Ok(ttl(i64::from_be_bytes(millis)))
    }
}

/// A cell's time to live, from HBase's milliseconds.
pub(super) fn ttl(millis: i64) -> Option<u64> {
    explicit(millis.max(1) as u64)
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

/// HBase deletes each family that the table has now. Where any family may be used, they cannot be listed.
fn delete_row(settings: &TableSettings, timestamp: u64) -> Vec<Change> {
    let delete = |kind: ChangeKind, family| Change {
        kind: kind.into(),
        family,
        timestamp: Some(timestamp),
        ..Change::default()
    };
    match settings.declared_only {
        true => settings
            .families
            .keys()
            .map(|it| delete(ChangeKind::DeleteFamily, it.0.clone()))
            .collect(),
        false => vec![delete(ChangeKind::DeleteRow, Bytes::new())],
    }
}

/// A cell that has no timestamp of its own gets `time`.
fn change(kind: EntryKind, cell: pb::Cell, time: u64) -> Change {
    let pb::Cell { family, qualifier, value, timestamp, .. } = cell;
    let timestamp = explicit(timestamp).unwrap_or(time);
    let (kind, oldest) = match kind {
        EntryKind::Put => (ChangeKind::Put, 0),
        EntryKind::DeleteVersion => (ChangeKind::DeleteColumn, timestamp),
        EntryKind::DeleteColumn => (ChangeKind::DeleteColumn, 0),
        EntryKind::DeleteFamilyVersion => (ChangeKind::DeleteFamily, timestamp),
        EntryKind::DeleteFamily | EntryKind::DeleteRow => (ChangeKind::DeleteFamily, 0),
    };
    Change {
        kind: kind.into(),
        family,
        qualifier,
        value,
        timestamp: Some(timestamp),
        oldest,
        visibility: None,
    }
}

fn updated(kind: Kind, mut cell: pb::Cell, old: Option<&Cell>, now: u64) -> Answer<pb::Cell> {
    let wrong_width =
        |len| Exception::invalid(format!("Field is not a long, it's {len} bytes wide"));
    let number = |value| counter(value).map_err(wrong_width);
    let old_value = old.map(|old| &old.value[..]);
    cell.value = match kind {
        Kind::Append => [old_value.unwrap_or_default(), &cell.value].concat().into(),
        _ => {
            let sum = number(Some(&cell.value))?.wrapping_add(number(old_value)?);
            sum.to_be_bytes().to_vec().into()
        }
    };
    if let Some(old) = old {
        // HBase also passes an old cell of this very millisecond. A fast counter would then outrun the clock,
        // and with it later puts and deletes.
        cell.timestamp = if old.timestamp > now { old.timestamp + 1 } else { now };
    }
    Ok(cell)
}
