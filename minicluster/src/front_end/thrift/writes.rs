//! Puts, deletes, increments and appends.

use bytes::Bytes;
use minicluster_hbase_client::wire::cells::{KEY_OFFSET, KEY_OVERHEAD, MAX_FAMILY_BYTES};
use minicluster_hbase_client::{Append, Condition, Delete, Increment, Mutation, Put, Table};

use super::arguments::{Arguments, Attributes, Column};
use super::budget::{self, cost};
use super::exception::{Answer, Exception};
use super::reads::cell;
use super::service::{Gateway, Has};
use crate::front_end::thrift_codec::Struct;

/// Java's client refuses a larger cell before it sends it.
const MAX_CELL_BYTES: usize = 10 << 20;

impl Gateway {
    /// The deletes go first, in a call of their own. So they hide the puts if both fall in one millisecond.
    pub(super) async fn mutate_row(&self, mut args: Arguments, has: Has) -> Answer<()> {
        let (table, mut changes) = (self.table(&mut args)?, Changes::read(&mut args)?);
        let (timestamp, attributes) = (has.timestamp(&mut args).checked()?, args.attributes());
        budget::check(changes.cost(&attributes))?;
        // This call passes over a put to a whole family, which the next one refuses.
        changes.puts.retain(|(column, _)| column.qualifier.is_some());
        let put = changes.put(timestamp, &attributes)?;
        if let Some(delete) = changes.delete(timestamp, &attributes) {
            table.delete(delete).await?;
        }
        changes.check_sizes()?;
        if let Some(put) = put {
            table.put(put).await?;
        }
        Ok(())
    }

    /// Here all the puts go first, and then all the deletes, whatever order the client has given them.
    pub(super) async fn mutate_rows(&self, mut args: Arguments, has: Has) -> Answer<()> {
        let (table, rows) = (self.table(&mut args), args.structs("the list of rows")?);
        let (timestamp, attributes) = (has.timestamp(&mut args), args.attributes());
        let (mut puts, mut deletes, mut sizes, mut bytes) = (Vec::new(), Vec::new(), Ok(()), 0);
        for mut row in rows {
            let (changes, timestamp) = (Changes::read(&mut row)?, timestamp.checked()?);
            bytes += changes.cost(&attributes);
            budget::check(bytes)?;
            puts.extend(changes.put(timestamp, &attributes)?.map(Mutation::from));
            deletes.extend(changes.delete(timestamp, &attributes).map(Mutation::from));
            sizes = sizes.and(changes.check_sizes());
        }
        // Only from here on is an invalid argument caught.
        let table = table.and_then(|table| sizes.map(|()| table)).map_err(Exception::caught)?;
        for batch in [puts, deletes] {
            let failure = table.batch(batch).await.into_iter().find_map(Result::err);
            failure.map_or(Ok(()), |error| Err(Exception::of_batch(error).caught()))?;
        }
        Ok(())
    }

    pub(super) async fn delete_column(&self, mut args: Arguments, has: Has) -> Answer<()> {
        let (table, row, column) = (self.table(&mut args)?, args.row()?, args.column()?);
        let timestamp = has.timestamp(&mut args).checked()?;
        Ok(table.delete(delete(&row, &[column], timestamp, &args.attributes())).await?)
    }

    pub(super) async fn delete_row(&self, mut args: Arguments, has: Has) -> Answer<()> {
        let (table, row) = (self.table(&mut args)?, args.row()?);
        let timestamp = has.timestamp(&mut args).checked()?;
        Ok(table.delete(delete(&row, &[], timestamp, &args.attributes())).await?)
    }

    /// The mutation is a put even if it says that it is a delete.
    pub(super) async fn check_and_put(&self, mut args: Arguments) -> Answer<bool> {
        let (table, row, checked) = (self.table(&mut args), args.row()?, args.column()?);
        // The service has no field 4 here.
        args.skip(1);
        let expected: Bytes = args.or_default();
        let (_, column, value) = read_mutation(args.required::<Struct>("the put")?.into())?;
        let (family, qualifier) = column.single().map_err(Exception::Internal)?;
        check_size([&row, &family, &qualifier, &value])?;
        let put = args
            .attributes()
            .add_to(Put::new(row).column(family, qualifier, value), Put::attribute);
        let table = table?;
        let (family, qualifier) = checked.single().map_err(Exception::Internal)?;
        Ok(table.check_and_mutate(Condition::equals(family, qualifier, expected), [put]).await?)
    }

    pub(super) async fn atomic_increment(&self, mut args: Arguments) -> Answer<i64> {
        let (table, row) = (self.table(&mut args)?, args.row().map_err(Exception::retried)?);
        let Column { family, qualifier } = args.column()?;
        add(&table, row, (family, qualifier.unwrap_or_default()), args.or_default()).await
    }

    pub(super) async fn increment(&self, mut args: Arguments) -> Answer<()> {
        self.apply_increment(args.required::<Struct>("the increment")?.into()).await
    }

    /// They apply one after the other, up to the first that fails.
    pub(super) async fn increment_rows(&self, mut args: Arguments) -> Answer<()> {
        for increment in args.structs("the list of increments")? {
            self.apply_increment(increment).await?;
        }
        Ok(())
    }

    /// Takes a `TIncrement`.
    async fn apply_increment(&self, mut fields: Arguments) -> Answer<()> {
        let (table, row, column) = (self.table(&mut fields)?, fields.row()?, fields.column()?);
        add(&table, row, column.single().map_err(Exception::Internal)?, fields.or_default())
            .await
            .map(drop)
    }

    pub(super) async fn append(&self, mut args: Arguments) -> Answer<Vec<Struct>> {
        let mut fields = Arguments::from(args.required::<Struct>("the append")?);
        let (table, row) = (self.table(&mut fields)?, fields.row()?);
        let columns: Vec<Bytes> = fields.required("the list of columns")?;
        let values: Vec<Bytes> = fields.required("the list of values")?;
        if columns.len() != values.len() {
            return Err(Exception::invalid("an append needs as many values as columns"));
        }
        budget::check(columns.len().saturating_mul(cost([&row])))?;
        let mut append = Append::new(row);
        for (column, value) in columns.into_iter().zip(values) {
            let (family, qualifier) =
                Column::parse(column).single().map_err(Exception::Internal)?;
            append = append.column(family, qualifier, value);
        }
        Ok(table.append(append).await?.cells().iter().map(cell).collect())
    }
}

/// Returns the counter's new value.
async fn add(
    table: &Table,
    row: Bytes,
    (family, qualifier): (Bytes, Bytes),
    amount: i64,
) -> Answer<i64> {
    let made = table.increment(Increment::new(row).column(&family, &qualifier, amount)).await?;
    made.counter(family, qualifier)
        .ok_or_else(|| Exception::Internal("the reply has no counter".into()))
}

/// A row, and a list of Thrift's `Mutation`s for it.
struct Changes {
    row: Bytes,
    puts: Vec<(Column, Bytes)>,
    deletes: Vec<Column>,
}

impl Changes {
    fn read(args: &mut Arguments) -> Answer<Self> {
        let mut changes = Self { row: args.row()?, puts: Vec::new(), deletes: Vec::new() };
        for mutation in args.structs("the list of mutations")? {
            match read_mutation(mutation)? {
                (true, column, _) => changes.deletes.push(column),
                (false, column, value) => changes.puts.push((column, value)),
            }
        }
        Ok(changes)
    }

    fn put(&self, timestamp: Option<u64>, attributes: &Attributes) -> Answer<Option<Put>> {
        let mut put = attributes.add_to(Put::new(&self.row), Put::attribute);
        for (column, value) in &self.puts {
            let (family, qualifier) = column.clone().single().map_err(Exception::Invalid)?;
            if !(1..=MAX_FAMILY_BYTES).contains(&family.len()) {
                return Err(Exception::invalid(format_args!(
                    "a family's name takes 1 to {MAX_FAMILY_BYTES} bytes"
                )));
            }
            put = match timestamp {
                Some(timestamp) => put.version(family, qualifier, timestamp, value),
                None => put.column(family, qualifier, value),
            };
        }
        Ok((!self.puts.is_empty()).then_some(put))
    }

    fn delete(&self, timestamp: Option<u64>, attributes: &Attributes) -> Option<Delete> {
        (!self.deletes.is_empty()).then(|| delete(&self.row, &self.deletes, timestamp, attributes))
    }

    /// What they take beyond the bytes that they have in the call.
    fn cost(&self, attributes: &Attributes) -> usize {
        (self.puts.len() + self.deletes.len()).saturating_mul(cost([&self.row])) + attributes.cost()
    }

    fn check_sizes(&self) -> Answer<()> {
        self.puts.iter().try_for_each(|(Column { family, qualifier }, value)| {
            check_size([&self.row, family, qualifier.as_deref().unwrap_or_default(), value])
        })
    }
}

/// Returns whether it is a delete, its column and its value. It may also ask to skip the log, which no write does here.
fn read_mutation(mut fields: Arguments) -> Answer<(bool, Column, Bytes)> {
    Ok((fields.or_default(), fields.column()?, fields.or_default()))
}

fn check_size(parts: [&[u8]; 4]) -> Answer<()> {
    // Java counts two of a cell's three lengths.
    match KEY_OFFSET - 4 + KEY_OVERHEAD + parts.iter().map(|part| part.len()).sum::<usize>() {
        ..=MAX_CELL_BYTES => Ok(()),
        size => Err(Exception::invalid(format_args!(
            "KeyValue size too large: {size} bytes; the limit is {MAX_CELL_BYTES}"
        ))),
    }
}

/// Without columns it deletes the whole row. Unlike a read's, its timestamp is included.
fn delete(
    row: &[u8],
    columns: &[Column],
    timestamp: Option<u64>,
    attributes: &Attributes,
) -> Delete {
    let delete = timestamp.map_or_else(|| Delete::new(row), |last| Delete::up_to(row, last));
    columns.iter().fold(
        attributes.add_to(delete, Delete::attribute),
        |delete, column| match &column.qualifier {
            Some(qualifier) => delete.column(&column.family, qualifier),
            None => delete.family(&column.family),
        },
    )
}
