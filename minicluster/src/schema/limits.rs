//! The largest things that a cluster accepts. Larger data is refused with
//! [`TooLarge`](crate::ErrorKind::TooLarge), and changes nothing.

use crate::error::{Result, error};

/// A row key or split point: 64 KiB.
pub const MAX_ROW_BYTES: usize = 64 << 10;
/// A column family: 1 KiB.
pub const MAX_FAMILY_BYTES: usize = 1 << 10;
/// A column qualifier: 64 KiB.
pub const MAX_QUALIFIER_BYTES: usize = 64 << 10;
/// A visibility expression, and each of a reader's authorizations: 16 KiB.
pub const MAX_VISIBILITY_BYTES: usize = 16 << 10;
/// How deep the parentheses of a visibility expression nest: 100.
pub const MAX_VISIBILITY_DEPTH: usize = 100;
/// A value: 32 MiB.
pub const MAX_VALUE_BYTES: usize = 32 << 20;
/// A mutation with its conditions, by [`Mutation::size`](crate::Mutation::size): 64 MiB.
pub const MAX_MUTATION_BYTES: usize = 64 << 20;
/// A table's name: 255 bytes.
pub const MAX_TABLE_NAME_BYTES: usize = 255;
/// The split points of one request: 100,000, of at most [`MAX_MUTATION_BYTES`] together.
pub const MAX_SPLITS: usize = 100_000;
/// The families that a table gives settings of their own: 100. Others need no declaring.
pub const MAX_DECLARED_FAMILIES: usize = 100;
/// The names of those families, together: 32 KiB.
pub const MAX_DECLARED_FAMILY_BYTES: usize = 32 << 10;
/// What an HBase client says of a table and its families: 64 KiB.
pub const MAX_DESCRIPTOR_BYTES: usize = 64 << 10;
/// The properties that Accumulo's clients set on a table, a namespace or the system: 128 KiB.
pub const MAX_PROPERTY_BYTES: usize = 128 << 10;
/// The iterators of a table or of a scan, with their options and columns: 32 KiB.
pub const MAX_ITERATOR_BYTES: usize = 32 << 10;
/// The ranges, columns and authorizations of one read, together: 64 MiB.
pub const MAX_SCAN_BYTES: usize = 64 << 20;
/// The scanners that one server keeps open: 10,000. Further scans wait, as for a busy server.
pub const MAX_OPEN_SCANNERS: usize = 10_000;
/// The files of one import: 10,000.
pub const MAX_IMPORT_FILES: usize = 10_000;
/// The managers, the tablet servers and the scan servers that a cluster starts with: 1,000 of each.
pub const MAX_NODES: usize = 1000;
/// The traps that [commands](crate::control) have armed and that are not used up: 1,000. The same goes for
/// the replies that ZooKeeper is still to lose.
pub const MAX_TRAPS: usize = 1000;
/// A [command](crate::control) in JSON: 1 MiB.
pub const MAX_COMMAND_BYTES: usize = 1 << 20;

pub(crate) fn check(what: &str, size: usize, limit: usize) -> Result<()> {
    if size > limit {
        return Err(error!(TooLarge, "the {what} is {size} bytes long; the limit is {limit}"));
    }
    Ok(())
}

pub(crate) fn check_column(family: &[u8], qualifier: &[u8]) -> Result<()> {
    check("family", family.len(), MAX_FAMILY_BYTES)?;
    check("qualifier", qualifier.len(), MAX_QUALIFIER_BYTES)
}
