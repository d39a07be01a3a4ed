//! `FuzzyRowFilter`: row keys that have given bytes at given places.

use super::rule::{Direction, Position, Rule, Verdict};
use super::{Exception, Result, pb};
use crate::schema::Cell;

#[derive(Debug)]
pub(super) struct FuzzyRow {
    templates: Vec<Template>,
    direction: Direction,
    is_rejected: bool,
    is_done: bool,
}

impl FuzzyRow {
    pub fn new(message: &pb::FuzzyRow, direction: Direction) -> Result<Self> {
        if message.templates.is_empty() {
            return Err(Exception::invalid("a FuzzyRowFilter needs at least one key"));
        }
        let templates = message.templates.iter().map(|t| Template::new(t, message.is_mask_v2));
        let templates = templates.collect::<Result<_>>()?;
        Ok(Self { templates, direction, is_rejected: false, is_done: false })
    }
}

impl Rule for FuzzyRow {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        let fits = self.templates.iter().any(|template| template.mismatch(&cell.row).is_none());
        self.is_rejected |= !fits;
        Ok(Verdict::keep_if(fits, Verdict::SEEK))
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        let direction = self.direction;
        let prefixes = self.templates.iter().filter_map(|t| t.next_prefix(&cell.row, direction));
        let places = prefixes.filter_map(|prefix| Position::prefix(&prefix, direction));
        let nearest = places.min_by(|left, right| direction.compare(left, right));
        self.is_done |= nearest.is_none();
        nearest
    }

    fn rejects_row(&mut self) -> bool {
        self.is_rejected
    }

    fn reset(&mut self) {
        self.is_rejected = false;
    }

    fn is_done(&self) -> bool {
        self.is_done
    }

    fn offers_hints(&self) -> bool {
        true
    }
}

/// The bytes that a key must have, up to the last fixed one. `None` is any byte.
#[derive(Debug)]
struct Template(Vec<Option<u8>>);

impl Template {
    /// Users write 0 for a fixed byte and 1 for any. Java clients send 0xFF and 2 instead, and once sent
    /// 0xFF and 0. So without `is_mask_v2`, a mask of only zeros fixes nothing.
    fn new(
        pb::fuzzy_row::Template { key, mask }: &pb::fuzzy_row::Template,
        is_mask_v2: bool,
    ) -> Result<Self> {
        if key.len() != mask.len() {
            return Err(Exception::invalid("a FuzzyRowFilter's key and mask differ in length"));
        }
        let zero_is_any = !is_mask_v2 && mask.iter().all(|byte| matches!(byte, 0 | 0xFF));
        let bytes = key.iter().zip(mask).map(|(&byte, mask)| match mask {
            0 if zero_is_any => Ok(None),
            0 | 0xFF => Ok(Some(byte)),
            1 | 2 => Ok(None),
            _ => Err(Exception::invalid(format!("a FuzzyRowFilter's mask has {mask}, not 0 or 1"))),
        });
        let mut bytes = bytes.collect::<Result<Vec<_>>>()?;
        bytes.truncate(bytes.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        Ok(Self(bytes))
    }

    /// The first place where `row` is wrong, and the byte wanted there. A short row fits if what there is
    /// of it does.
    fn mismatch(&self, row: &[u8]) -> Option<(usize, u8)> {
        let mut pairs = self.0.iter().zip(row).enumerate();
        pairs.find_map(|(at, (wanted, byte))| Some((at, wanted.filter(|wanted| wanted != byte)?)))
    }

    /// The first filling of the template that a scan meets after `row`, which does not fit it.
    fn next_prefix(&self, row: &[u8], direction: Direction) -> Option<Vec<u8>> {
        let (step, first) = match direction {
            Direction::Forward => (1, u8::MIN),
            Direction::Reverse => (-1, u8::MAX),
        };
        let (wrong, wanted) = self.mismatch(row)?;
        let (at, byte) = if direction.orient(row[wrong].cmp(&wanted)).is_lt() {
            (wrong, wanted)
        } else {
            // The wanted byte has been passed, so a free byte before it must move on.
            let mut free = (0..wrong).rev().filter(|&at| self.0[at].is_none());
            free.find_map(|at| Some((at, row[at].checked_add_signed(step)?)))?
        };
        let rest = self.0[at + 1..].iter().map(|wanted| wanted.unwrap_or(first));
        Some(row[..at].iter().copied().chain([byte]).chain(rest).collect())
    }
}
