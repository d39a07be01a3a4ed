//! Server-side iterators: code that servers run over each row as they read or rewrite it.
//!
//! Only names and options travel or are stored. The code is in the configuration of every node, as it
//! would be on a class path. It is not trusted: a panic is caught, and its output is checked.

mod builtin;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(crate) use self::builtin::is_combined;
use crate::error::{Result, describe_panic, error};
use crate::schema::{Cell, Columns, IteratorOptions, IteratorScope};

/// Your own server-side iterator. [Register](crate::Builder::iterator) it by name. A closure is one.
///
/// A new one is made for each tablet, and whenever a scan reopens, so its result for a row must not
/// depend on the rows before.
pub trait RowIterator: Send + 'static {
    /// Changes, removes or adds cells of one row, which must stay that row. They come in order of
    /// family, qualifier and visibility, newest first, and are sorted again afterwards.
    fn process(&mut self, row: &mut Vec<Cell>, context: &IteratorContext) -> Result<()>;
}

impl<F: FnMut(&mut Vec<Cell>, &IteratorContext) -> Result<()> + Send + 'static> RowIterator for F {
    fn process(&mut self, row: &mut Vec<Cell>, context: &IteratorContext) -> Result<()> {
        self(row, context)
    }
}

/// What an iterator is run for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IteratorContext {
    /// A scan, a flush or a compaction. Only a scan sees all of a row: a flush leaves out the files,
    /// and a compaction the memtable and perhaps some files.
    pub scope: IteratorScope,
    /// The time at which that began, in the unit of timestamps.
    pub now: u64,
}

type Factory = Arc<dyn Fn(&IteratorOptions) -> Result<Box<dyn RowIterator>> + Send + Sync>;

/// The iterators that users have registered.
#[derive(Clone, Default)]
pub(crate) struct Iterators(BTreeMap<String, Factory>);

impl Iterators {
    pub(crate) fn register<I: RowIterator>(
        &mut self,
        name: String,
        make: impl Fn(&IteratorOptions) -> Result<I> + Send + Sync + 'static,
    ) {
        self.0.insert(name, Arc::new(move |options| Ok(Box::new(make(options)?))));
    }

    pub(crate) fn validate(&self) -> Result<()> {
        match self.0.keys().find(|name| builtin::find(name).is_some()) {
            Some(name) => Err(error!(InvalidInput, "{name:?} is the name of a built-in iterator")),
            None => Ok(()),
        }
    }

    /// Refuses a list that would not run.
    pub(crate) fn check(&self, list: &[IteratorOptions]) -> Result<()> {
        IteratorOptions::validate_all(list)?;
        list.iter().try_for_each(|options| self.make(options).map(drop))
    }

    /// Makes those of `list` that run in the context's scope.
    pub(crate) fn stack(
        &self,
        list: &[IteratorOptions],
        context: &IteratorContext,
    ) -> Result<Stack> {
        let in_scope = list.iter().filter(|options| options.scopes.contains(&context.scope));
        Ok(Stack {
            stages: in_scope.map(|options| self.make(options)).collect::<Result<_>>()?,
            context: context.clone(),
        })
    }

    fn make(&self, options: &IteratorOptions) -> Result<Stage> {
        let IteratorOptions { name, columns, .. } = options.clone();
        let made = match (builtin::find(&name), self.0.get(&name)) {
            (Some(make), _) => make(options).map_err(|error| error.to_string()),
            (None, Some(make)) => guarded(|| make(options)),
            (None, None) => return Err(error!(InvalidInput, "there is no iterator {name:?}")),
        };
        match made {
            Ok(iterator) => Ok(Stage { name, columns, iterator }),
            Err(cause) => Err(error!(InvalidInput, "cannot make the iterator {name:?}: {cause}")),
        }
    }
}

impl fmt::Debug for Iterators {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// Runs a user's code. Its error's kind is dropped, lest a caller take it for the cluster's.
fn guarded<T>(run: impl FnOnce() -> Result<T>) -> Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(run))
        .map_err(|panic| format!("it {}", describe_panic(&*panic)))?;
    result.map_err(|error| error.to_string())
}

/// Iterators, each of which gets the output of the one before.
pub(crate) struct Stack {
    stages: Vec<Stage>,
    context: IteratorContext,
}

struct Stage {
    name: String,
    columns: Columns,
    iterator: Box<dyn RowIterator>,
}

impl Stack {
    pub(crate) fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// Whether what comes out for a column is known to depend on that column alone.
    pub(crate) fn keeps_columns_apart(&self) -> bool {
        self.stages.iter().all(|stage| builtin::find(&stage.name).is_some())
    }

    pub(crate) fn run(&mut self, row: &mut Vec<Cell>) -> Result<()> {
        self.stages.iter_mut().try_for_each(|stage| stage.run(row, &self.context))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let idle = Box::new(|_: &mut Vec<Cell>, _: &IteratorContext| Ok(()));
        let iterator = std::mem::replace(&mut self.iterator, idle);
        _ = catch_unwind(AssertUnwindSafe(|| drop(iterator)));
    }
}

impl Stage {
    fn run(&mut self, row: &mut Vec<Cell>, context: &IteratorContext) -> Result<()> {
        let passing: Vec<_> =
            row.extract_if(.., |cell| !self.columns.includes(cell.lend())).collect();
        if let Some(key) = row.first().map(|cell| cell.row.clone()) {
            let check = |cell: &Cell| match cell.row == key {
                true => cell.validate(),
                false => Err(error!(InvalidInput, "it made a cell of another row")),
            };
            let run = || {
                self.iterator.process(row, context).and_then(|()| row.iter().try_for_each(check))
            };
            guarded(run).map_err(|cause| {
                error!(
                    IteratorFailed,
                    "the iterator {:?} failed at row {}: {cause}",
                    self.name,
                    shown(&key)
                )
            })?;
        }
        row.extend(passing);
        row.sort_by(|a, b| a.order().cmp(&b.order()));
        Ok(())
    }
}

/// The start of some bytes, fit for a message.
fn shown(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes[..bytes.len().min(48)].escape_ascii())
}
