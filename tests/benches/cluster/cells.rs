//! The cells that every section writes: a row each, with a value of 100 bytes.

use minicluster::{Mutation, Table};

use crate::Result;

pub const FAMILY: &str = "f";
pub const QUALIFIER: &str = "q";
pub const VALUE: [u8; 100] = [b'v'; 100];

#[derive(Clone, Copy, Debug)]
pub enum Order {
    Sorted,
    Random,
}

impl Order {
    /// Sixteen hexadecimal digits, different for each `n`.
    pub fn row(self, n: u64) -> [u8; 16] {
        let n = match self {
            Self::Sorted => n,
            Self::Random => n.wrapping_mul(0x9e37_79b9_7f4a_7c15),
        };
        std::array::from_fn(|digit| b"0123456789abcdef"[(n >> (60 - 4 * digit)) as usize & 15])
    }
}

pub async fn write(table: &Table, count: u64, order: Order) -> Result {
    let mut writer = table.batch_writer();
    for n in 0..count {
        writer.write(Mutation::new(order.row(n)).put(FAMILY, QUALIFIER, VALUE)).await?;
    }
    Ok(writer.flush().await?)
}

pub async fn scan(table: &Table, count: u64) -> Result {
    let (mut scanner, mut bytes) = (table.scan(..).await?, 0);
    while let Some(cell) = scanner.next().await {
        bytes += cell?.value.len();
    }
    assert_eq!(bytes, count as usize * VALUE.len());
    Ok(())
}

pub async fn get(table: &Table, row: [u8; 16]) -> Result {
    assert_eq!(table.get(row, FAMILY, QUALIFIER).await?.as_deref(), Some(&VALUE[..]));
    Ok(())
}
