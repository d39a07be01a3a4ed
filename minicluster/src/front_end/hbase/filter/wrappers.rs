//! Filters around one other filter. What they do not pass on matters as much as what they do: none of
//! them tells the inner filter that a scan is reversed, and only `FilterWrapper` relays hints.

use super::Result;
use super::rule::{Position, Rule, Verdict};
use crate::schema::Cell;

/// `SkipFilter`: rows in which the inner filter has nothing to say against any cell.
#[derive(Debug)]
pub(super) struct Skip {
    inner: Box<dyn Rule>,
    is_rejected: bool,
}

impl Skip {
    pub fn new(inner: Box<dyn Rule>) -> Self {
        Self { inner, is_rejected: false }
    }
}

impl Rule for Skip {
    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        let verdict = self.inner.judge(cell)?;
        self.is_rejected |= verdict != Verdict::KEEP;
        Ok(verdict)
    }

    fn transform(&self, cell: &mut Cell) {
        self.inner.transform(cell);
    }

    fn rejects_row(&mut self) -> bool {
        self.is_rejected
    }

    fn reset(&mut self) {
        self.inner.reset();
        self.is_rejected = false;
    }

    fn judges_whole_rows(&self) -> bool {
        true
    }

    fn needs_family(&self, family: &[u8]) -> bool {
        self.inner.needs_family(family)
    }
}

/// `WhileMatchFilter`: everything until the inner filter first has something to say against it.
#[derive(Debug)]
pub(super) struct WhileMatch {
    inner: Box<dyn Rule>,
    has_failed: bool,
}

impl WhileMatch {
    pub fn new(inner: Box<dyn Rule>) -> Self {
        Self { inner, has_failed: false }
    }
}

impl Rule for WhileMatch {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        if self.is_done() {
            return Ok(true);
        }
        self.has_failed = self.inner.rejects_key(row)?;
        Ok(self.has_failed)
    }

    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        let verdict = self.inner.judge(cell)?;
        self.has_failed |= verdict != Verdict::KEEP;
        Ok(verdict)
    }

    fn transform(&self, cell: &mut Cell) {
        self.inner.transform(cell);
    }

    fn rejects_row(&mut self) -> bool {
        let is_rejected = self.inner.rejects_row();
        self.has_failed |= is_rejected;
        is_rejected
    }

    fn reset(&mut self) {
        self.inner.reset();
    }

    fn is_done(&self) -> bool {
        self.has_failed || self.inner.is_done()
    }

    fn judges_whole_rows(&self) -> bool {
        true
    }

    fn needs_family(&self, family: &[u8]) -> bool {
        self.inner.needs_family(family)
    }
}

/// `FilterWrapper`. It asks about a whole row once more than the server does, which a page counts.
#[derive(Debug)]
pub(super) struct Wrapper(pub Box<dyn Rule>);

impl Rule for Wrapper {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        Ok(self.is_done() || self.0.rejects_key(row)?)
    }

    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        self.0.judge(cell)
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        self.0.hint(cell)
    }

    fn transform(&self, cell: &mut Cell) {
        self.0.transform(cell);
    }

    fn trim_row(&mut self, cells: &mut Vec<Cell>) {
        self.0.trim_row(cells);
        if !cells.is_empty() && self.0.rejects_row() {
            cells.clear();
        }
    }

    fn rejects_row(&mut self) -> bool {
        self.0.rejects_row()
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn is_done(&self) -> bool {
        self.0.is_done()
    }

    fn judges_whole_rows(&self) -> bool {
        self.0.judges_whole_rows()
    }

    fn needs_family(&self, family: &[u8]) -> bool {
        self.0.needs_family(family)
    }
}
