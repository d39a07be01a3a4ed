//! HBase's wire: a [`dialect`] and [`cells`] turn bytes into calls and back, without I/O, and a
//! [`connection`] carries them.

mod cells;
mod connection;
mod dialect;
#[cfg(test)]
mod fuzz;

use bytes::Bytes;
use prost::Message;

#[cfg(test)]
pub(super) use self::cells::decode as decode_cells;
pub(super) use self::cells::{entry_kind, wire_kind};
pub(super) use self::connection::{CALLS, Port, Service};
use super::exception::{Answer, Exception};
use super::pb;
use crate::rpc::Caller;
use crate::schema::{Cell, CellRef};

/// The most messages and strings that a request may have, and the most cells.
const MAX_PARTS: usize = 1_000_000;

/// One call, with the cells that came with it and those that will go back.
pub(super) struct Call {
    pub(super) method: String,
    pub(super) caller: Caller,
    /// The first two numbers of the client's version, if it has stated one.
    pub(super) version: Option<(u32, u32)>,
    message: Bytes,
    cells_in: std::vec::IntoIter<pb::Cell>,
    /// Absent if the client takes cells only inside messages.
    cells_out: Option<Vec<u8>>,
    /// The size of the cells that have been sent, either way, as HBase would measure them.
    pub(super) sent: usize,
}

impl Call {
    pub(super) fn request<M: Message + Default>(&self) -> Answer<M> {
        M::decode(self.message.clone()).map_err(|error| {
            Exception::invalid(format_args!("the {} request is malformed: {error}", self.method))
        })
    }

    /// The next cells of the request's block.
    pub(super) fn take_cells(&mut self, count: u32) -> Answer<Vec<pb::Cell>> {
        if self.cells_in.len() < count as usize {
            return Err(Exception::invalid("the request claims more cells than its block has"));
        }
        Ok(self.cells_in.by_ref().take(count as usize).collect())
    }

    /// Has the reply carry its cells inside its message, even if the client takes cell blocks.
    pub(super) fn send_inline(&mut self) {
        self.cells_out = None;
    }

    /// Adds a row to the reply. It has to describe its rows in the order in which they were added.
    pub(super) fn send(&mut self, cells: Vec<Cell>) -> Answer<pb::Row> {
        // A batch goes on after a refusal, so a row is added whole or not at all.
        cells.iter().try_for_each(|cell| cells::check_fits(cell.lend()))?;
        let mut row = self.new_row();
        cells.iter().try_for_each(|cell| self.send_cell(&mut row, cell.lend()))?;
        Ok(row)
    }

    /// Starts a row that is added a cell at a time.
    pub(super) fn new_row(&self) -> pb::Row {
        pb::Row { cell_count: self.cells_out.as_ref().map(|_| 0), ..Default::default() }
    }

    pub(super) fn send_cell(&mut self, row: &mut pb::Row, cell: CellRef<'_>) -> Answer<()> {
        cells::check_fits(cell)?;
        self.sent += cells::heap_size(cell);
        match self.cells_out.as_mut().zip(row.cell_count.as_mut()) {
            Some((block, count)) => {
                cells::encode(cell, block);
                *count += 1;
            }
            None => row.cells.push(cells::inline(cell.to_cell())),
        }
        Ok(())
    }
}

/// A service's answer, encoded.
pub(super) struct Reply(Vec<u8>);

impl<M: Message> From<M> for Reply {
    fn from(message: M) -> Self {
        Self(message.encode_length_delimited_to_vec())
    }
}
