//! HBase's wire: [`frames`] and [`cells`] turn bytes into calls and back, without I/O, and a
//! [`connection`] carries them.

mod cells;
mod connection;
mod frames;
#[cfg(test)]
mod fuzz;

use bytes::Bytes;
use prost::Message;

pub(super) use self::cells::CellKind;
pub(super) use self::connection::{Port, Service};
use super::exception::{Answer, Exception};
use super::pb;
use crate::Cell;
use crate::rpc::Caller;

/// The most that a frame may hold, and its cell block once it is decompressed. It is HBase's limit too.
const MAX_FRAME_BYTES: usize = 256 << 20;

/// One call, with the cells that came with it and those that will go back.
pub(super) struct Call {
    pub(super) method: String,
    pub(super) caller: Caller,
    message: Bytes,
    cells_in: std::vec::IntoIter<pb::Cell>,
    /// Absent if the client takes cells only inside messages.
    cells_out: Option<Vec<u8>>,
    /// The size of the cells that have been sent, either way.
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

    /// Adds a row to the reply. It has to describe its rows in the order in which they were added.
    pub(super) fn send(&mut self, row: Vec<Cell>) -> Answer<pb::Row> {
        row.iter().try_for_each(cells::check_fits)?;
        self.sent += row.iter().map(Cell::size).sum::<usize>();
        let Some(block) = &mut self.cells_out else {
            return Ok(pb::Row {
                cells: row.into_iter().map(cells::inline).collect(),
                ..Default::default()
            });
        };
        row.iter().for_each(|cell| cells::encode(cell, block));
        Ok(pb::Row { cell_count: Some(row.len() as u32), ..Default::default() })
    }
}

/// A service's answer, encoded.
pub(super) struct Reply(Vec<u8>);

impl<M: Message> From<M> for Reply {
    fn from(message: M) -> Self {
        Self(message.encode_length_delimited_to_vec())
    }
}
