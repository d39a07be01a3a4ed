//! What changes the table, and the map with it.

use minicluster::{Condition, ErrorKind, Import, Mutation, Result, SortedFileWriter};

use super::{Cells, Run, unless_overtaken};
use crate::fixture::*;

impl Run {
    /// A mutation of `row`, and the cells after it.
    fn mutation(&mut self, row: &str) -> (Mutation, Cells) {
        let visibility = self.pick(&["", "", "secret"]);
        let (mut mutation, mut cells) =
            (Mutation::new(row).visibility(visibility), self.cells.clone());
        for _ in 0..self.rng.usize(1..4) {
            let ((family, qualifier), value) = (self.column(), self.rng.u32(..).to_string());
            mutation = match self.rng.u8(..10) {
                0 => {
                    cells.retain(|(r, ..), _| r != row);
                    mutation.delete_row()
                }
                1 => {
                    cells.retain(|(r, f, ..), _| (&**r, *f) != (row, family));
                    mutation.delete_family(family)
                }
                2 => {
                    cells.remove(&(row.into(), family, qualifier, visibility));
                    mutation.delete(family, qualifier)
                }
                _ => {
                    cells.insert((row.into(), family, qualifier, visibility), value.clone());
                    mutation.put(family, qualifier, value)
                }
            };
        }
        (mutation, cells)
    }

    pub(super) async fn write(&mut self) -> Result<()> {
        let mut writer = self.table.batch_writer();
        for _ in 0..self.rng.usize(1..4) {
            let row = self.row();
            let mutation;
            (mutation, self.cells) = self.mutation(&row);
            writer.write(mutation).await?;
        }
        writer.flush().await
    }

    pub(super) async fn write_if(&mut self) -> Result<()> {
        let (row, (family, qualifier)) = (self.row(), self.column());
        let holds = self.rng.bool();
        let condition = match self.cells.get(&(row.clone(), family, qualifier, "")) {
            Some(value) if holds => Condition::equals(family, qualifier, value),
            None if !holds => Condition::equals(family, qualifier, "never written"),
            _ => Condition::absent(family, qualifier),
        };
        let (mutation, after) = self.mutation(&row);
        match self.table.mutate_if([condition], mutation.clone()).await {
            Ok(applied) => assert_eq!(applied, holds, "seed {}", self.seed),
            // Applying it again, unconditionally, leads to one state whatever the outcome was.
            Err(error) if error.kind() == ErrorKind::UnknownOutcome && holds => {
                self.table.mutate(mutation).await?;
            }
            Err(error) if error.kind() == ErrorKind::UnknownOutcome => {}
            Err(error) => return Err(error),
        }
        if holds {
            self.cells = after;
        }
        Ok(())
    }

    pub(super) async fn append(&mut self) -> Result<()> {
        let (row, (family, qualifier)) = (self.row(), self.column());
        let key = (row.clone(), family, qualifier, "");
        let longer = self.cells.get(&key).cloned().unwrap_or_default() + "+";
        match self.table.append(&row, family, qualifier, "+").await {
            Err(error) if error.kind() == ErrorKind::UnknownOutcome => {
                self.table.put(row, family, qualifier, &longer).await?;
            }
            result => assert_eq!(result?, longer, "seed {}", self.seed),
        }
        self.cells.insert(key, longer);
        Ok(())
    }

    pub(super) async fn import(&mut self) -> Result<()> {
        let (directory, value) =
            (format!("/in/{}", self.rng.u64(..)), self.rng.u32(..).to_string());
        let mut file =
            SortedFileWriter::create(&*self.cluster.filesystem(), &format!("{directory}/a"))
                .await?;
        for row in (0..10).filter(|_| self.rng.bool()).map(|n| row(n * 4)) {
            file.put(&row, "a", "x", 0, &value).await?;
            self.cells.insert((row, "a", "x", ""), value.clone());
        }
        file.finish().await?;
        self.table.import(Import::new(directory).stamp_time()).await
    }

    pub(super) async fn reshape(&mut self) -> Result<()> {
        let (row, other, server) =
            (self.row(), self.row(), self.pick(&self.cluster.tablet_servers()));
        let rows = row.clone().min(other.clone())..row.clone().max(other.clone());
        let (table, client) = (&self.table, self.cluster.client());
        let result = match self.rng.u8(..10) {
            0 => table.flush().await,
            1 => table.compact().await,
            2 => table.move_tablet(row, server.id()).await,
            3 => client.metadata_table().move_tablet("", server.id()).await,
            4 | 5 => table.split([row, other]).await,
            6 | 7 => table.merge(rows).await,
            8 => table.disable().await.and(table.enable().await),
            _ => {
                self.cells.retain(|(row, ..), _| !rows.contains(row));
                return table.delete_rows(rows).await;
            }
        };
        result.or_else(unless_overtaken)
    }
}
