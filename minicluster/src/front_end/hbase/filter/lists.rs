//! `FilterList`. Members keep state, so which of them are asked, and in what order, shows in results.

use super::Result;
use super::rule::{Direction, Position, Rule, Step, Verdict};
use crate::schema::Cell;

/// A list without members, of either kind.
#[derive(Debug)]
pub(super) struct Empty;

impl Rule for Empty {}

/// `MUST_PASS_ALL`. It takes the longest step that a member asks for.
#[derive(Debug)]
pub(super) struct All {
    members: Vec<Box<dyn Rule>>,
    direction: Direction,
    /// The members that asked for a seek at the last cell.
    seekers: Vec<usize>,
}

impl All {
    pub fn new(members: Vec<Box<dyn Rule>>, direction: Direction) -> Self {
        Self { members, direction, seekers: Vec::new() }
    }
}

impl Rule for All {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        let (mut is_rejected, mut may_seek) = (false, false);
        for member in &mut self.members {
            if member.is_done() {
                return Ok(true);
            }
            let rejects = member.rejects_key(row)?;
            is_rejected |= rejects;
            may_seek |= !rejects && member.offers_hints();
        }
        // A member that may seek gets its chance, and the others reject the row's cells instead.
        Ok(is_rejected && !may_seek)
    }

    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        self.seekers.clear();
        let mut merged = Verdict::KEEP;
        for (index, member) in self.members.iter_mut().enumerate() {
            let is_open = merged.keeps;
            let verdict = match is_open {
                true if member.is_done() => Verdict::NEXT_FAMILY,
                false if !member.offers_hints() => continue,
                _ => member.judge(cell)?,
            };
            if verdict == Verdict::SEEK {
                self.seekers.push(index);
                merged = verdict;
            } else if is_open {
                merged = Verdict { keeps: verdict.keeps, step: merged.step.max(verdict.step) };
            }
        }
        Ok(merged)
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        let hints = self.seekers.iter().filter_map(|&index| {
            let member = &mut self.members[index];
            if member.is_done() { None } else { member.hint(cell) }
        });
        hints.max_by(|left, right| self.direction.compare(left, right))
    }

    fn transform(&self, cell: &mut Cell) {
        self.members.iter().for_each(|member| member.transform(cell));
    }

    fn trim_row(&mut self, cells: &mut Vec<Cell>) {
        self.members.iter_mut().for_each(|member| member.trim_row(cells));
    }

    fn rejects_row(&mut self) -> bool {
        self.members.iter_mut().any(|member| member.rejects_row())
    }

    fn reset(&mut self) {
        self.members.iter_mut().for_each(|member| member.reset());
    }

    fn is_done(&self) -> bool {
        self.members.iter().any(|member| member.is_done())
    }

    fn judges_whole_rows(&self) -> bool {
        self.members.iter().any(|member| member.judges_whole_rows())
    }

    fn needs_family(&self, family: &[u8]) -> bool {
        self.members.iter().any(|member| member.needs_family(family))
    }
}

/// `MUST_PASS_ONE`. It takes the shortest step that a member asks for, and hides from the others the
/// cells that their own steps would have passed.
#[derive(Debug)]
pub(super) struct Any {
    members: Vec<Alternative>,
    direction: Direction,
}

#[derive(Debug)]
struct Alternative {
    rule: Box<dyn Rule>,
    /// Whether it kept the last cell, and so may transform it.
    has_kept: bool,
    /// A step beyond the next cell that it asked for, and the last cell that the list saw.
    pending: Option<(Step, Cell)>,
}

impl Any {
    pub fn new(members: Vec<Box<dyn Rule>>, direction: Direction) -> Self {
        let members =
            members.into_iter().map(|rule| Alternative { rule, has_kept: false, pending: None });
        Self { members: members.collect(), direction }
    }

    fn rules(&mut self) -> impl Iterator<Item = &mut Box<dyn Rule>> {
        self.members.iter_mut().map(|member| &mut member.rule)
    }
}

impl Alternative {
    fn judge(&mut self, cell: &Cell, direction: Direction) -> Result<Verdict> {
        let verdict = match self.unfinished_step(cell, direction) {
            Some(step) => Verdict { keeps: false, step },
            None => self.rule.judge(cell)?,
        };
        self.has_kept = verdict.keeps;
        self.pending = (verdict.step != Step::Cell).then(|| (verdict.step, cell.clone()));
        Ok(verdict)
    }

    fn unfinished_step(&mut self, cell: &Cell, direction: Direction) -> Option<Step> {
        let (step, last) = self.pending.as_ref()?;
        let passes_cell = match step {
            Step::Cell => false,
            Step::Column => last.family == cell.family && last.qualifier == cell.qualifier,
            Step::Family => last.family == cell.family,
            Step::Hint => direction.compare(&Position::of(cell), &self.rule.hint(last)?).is_lt(),
        };
        passes_cell.then_some(*step)
    }
}

impl Rule for Any {
    fn rejects_key(&mut self, row: &[u8]) -> Result<bool> {
        let mut is_rejected = true;
        for rule in self.rules() {
            is_rejected &= rule.is_done() || rule.rejects_key(row)?;
        }
        Ok(is_rejected)
    }

    fn judge(&mut self, cell: &Cell) -> Result<Verdict> {
        let mut merged = None;
        for member in &mut self.members {
            member.has_kept = false;
            if !member.rule.is_done() {
                let verdict = member.judge(cell, self.direction)?;
                merged = Some(merged.map_or(verdict, |merged| either(merged, verdict)));
            }
        }
        Ok(merged.unwrap_or(Verdict::SKIP))
    }

    fn hint(&mut self, cell: &Cell) -> Option<Position> {
        let hints = self.rules().filter(|rule| !rule.is_done()).map(|rule| rule.hint(cell));
        let hints = hints.collect::<Option<Vec<_>>>()?;
        hints.into_iter().min_by(|left, right| self.direction.compare(left, right))
    }

    fn transform(&self, cell: &mut Cell) {
        let keepers = self.members.iter().filter(|member| member.has_kept);
        keepers.for_each(|member| member.rule.transform(cell));
    }

    fn trim_row(&mut self, cells: &mut Vec<Cell>) {
        self.rules().for_each(|rule| rule.trim_row(cells));
    }

    fn rejects_row(&mut self) -> bool {
        self.rules().all(|rule| rule.rejects_row())
    }

    fn reset(&mut self) {
        for member in &mut self.members {
            member.rule.reset();
            member.pending = None;
        }
    }

    fn is_done(&self) -> bool {
        self.members.iter().all(|member| member.rule.is_done())
    }

    fn judges_whole_rows(&self) -> bool {
        self.members.iter().any(|member| member.rule.judges_whole_rows())
    }

    fn needs_family(&self, family: &[u8]) -> bool {
        self.members.iter().any(|member| member.rule.needs_family(family))
    }
}

fn either(left: Verdict, right: Verdict) -> Verdict {
    let step = match (left.step, right.step) {
        (Step::Hint, Step::Hint) => Step::Hint,
        // A hint may lead no further than the next cell.
        (Step::Hint, _) | (_, Step::Hint) => Step::Cell,
        (left, right) => left.min(right),
    };
    Verdict { keeps: left.keeps || right.keeps, step }
}
