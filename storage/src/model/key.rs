//! Keys, encoded so that comparing their bytes compares the cells.
//!
//! ```text
//! row tombstone      row 0                                        !timestamp !sequence
//! family tombstone   row 1 family 0                               !timestamp !sequence
//! column tombstone   row 1 family 1 qualifier visibility 0        !timestamp !sequence
//! put                row 1 family 1 qualifier visibility 1        !timestamp !sequence
//! ```
//!
//! Each named part has its zero bytes written as `00 FF` and ends with `00 00`. The two numbers
//! are inverted, so the newest comes first. Two things follow: a tombstone sorts before everything
//! that it can hide, and it covers exactly the keys that start with its own [scope](Key::scope).

use std::borrow::{Borrow, Cow};
use std::fmt;

use bytes::{BufMut, Bytes};

const TOMBSTONE: u8 = 0;
const DEEPER: u8 = 1;
/// The last tag, the timestamp and the sequence.
const SUFFIX_LEN: usize = 17;

/// A column within a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column<'a> {
    family: &'a [u8],
    qualifier: &'a [u8],
    visibility: &'a [u8],
}

impl<'a> Column<'a> {
    /// A column with an empty visibility.
    pub fn new(family: &'a [u8], qualifier: &'a [u8]) -> Self {
        Self { family, qualifier, visibility: &[] }
    }

    /// Columns that differ in visibility are different columns.
    pub fn visibility(self, visibility: &'a [u8]) -> Self {
        Self { visibility, ..self }
    }
}

/// What part of a row a tombstone covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope<'a> {
    /// All of it.
    Row,
    /// One family.
    Family(&'a [u8]),
    /// One column.
    Column(Column<'a>),
}

/// Where an [`Entry`](crate::Entry) sorts: by row, family, qualifier and visibility, then
/// tombstones before puts, then by timestamp and write sequence, both descending.
///
/// A reader lends it out as a `Key<&[u8]>`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key<B: AsRef<[u8]> = Bytes>(pub(crate) B);

impl Key {
    pub(crate) const MIN_LEN: usize = SUFFIX_LEN + 2;

    /// Takes stored bytes as a key. The accessors are total, so only the length is checked.
    pub(crate) fn from_bytes(bytes: Bytes) -> Option<Self> {
        (bytes.len() >= Self::MIN_LEN).then_some(Self(bytes))
    }
}

impl<B: AsRef<[u8]>> Key<B> {
    /// The same key, borrowed.
    pub fn lend(&self) -> Key<&[u8]> {
        Key(self.as_bytes())
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.0.as_ref()
    }

    /// Its first bytes, as a number that sorts as they do.
    pub(crate) fn head(&self) -> u128 {
        const { assert!(Key::MIN_LEN >= size_of::<u128>()) };
        self.as_bytes().first_chunk().map_or(0, |head| u128::from_be_bytes(*head))
    }

    /// A copy of the row.
    pub fn row(&self) -> Bytes {
        decode_part(self.scope()).0.into_owned().into()
    }

    /// The row, family, qualifier and visibility. Those outside a tombstone's scope are empty.
    pub fn parts(&self) -> [Cow<'_, [u8]>; 4] {
        let (row, rest) = decode_part(self.scope());
        let [family, qualifier, visibility] = decode_column(rest);
        [row, family, qualifier, visibility]
    }

    /// The family alone, which is less work than all [parts](Self::parts).
    pub fn family(&self) -> Cow<'_, [u8]> {
        decode_part(split_part(self.scope()).1.get(1..).unwrap_or_default()).0
    }

    /// Zero if the key is about a whole row, one if about a family, and two if about a column.
    pub(crate) fn depth(&self) -> u8 {
        let family = split_part(self.scope()).1;
        let column = split_part(family.get(1..).unwrap_or_default()).1;
        u8::from(!family.is_empty()) + u8::from(!column.is_empty())
    }

    /// A put's timestamp, or the newest that a tombstone hides.
    pub fn timestamp(&self) -> u64 {
        self.number(1)
    }

    /// The position of the write among its tablet's. It breaks ties between equal timestamps.
    pub fn sequence(&self) -> u64 {
        self.number(9)
    }

    /// Whether this is a key of the row with this [prefix](Self::row_prefix).
    pub(crate) fn is_in_row(&self, prefix: &[u8]) -> bool {
        self.as_bytes().starts_with(prefix)
    }

    /// Whether this is a tombstone's key.
    pub fn is_tombstone(&self) -> bool {
        self.suffix()[0] == TOMBSTONE
    }

    /// The encoded row, family or column that this key is about.
    pub(crate) fn scope(&self) -> &[u8] {
        &self.as_bytes()[..self.as_bytes().len() - SUFFIX_LEN]
    }

    /// The encoded row, which starts every key of the row and no other.
    pub(crate) fn row_prefix(&self) -> &[u8] {
        split_part(self.scope()).0
    }

    /// The encoded row and family, which start every key of that family in the row.
    pub(crate) fn family_prefix(&self) -> &[u8] {
        let family = split_part(self.scope()).1;
        let column = split_part(family.get(1..).unwrap_or_default()).1;
        &self.scope()[..self.scope().len() - column.len()]
    }

    fn suffix(&self) -> &[u8] {
        &self.as_bytes()[self.scope().len()..]
    }

    fn number(&self, at: usize) -> u64 {
        let bytes = &self.suffix()[at..][..8];
        !u64::from_be_bytes(bytes.try_into().expect("the slice is eight bytes long"))
    }
}

impl Borrow<[u8]> for Key {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl<B: AsRef<[u8]>> fmt::Debug for Key<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_tombstone() { "tombstone" } else { "put" };
        let parts = self.parts().map(|part| Bytes::copy_from_slice(&part));
        write!(f, "{kind} {parts:?} @{} #{}", self.timestamp(), self.sequence())
    }
}

/// Splits after the first part's terminator.
#[inline]
fn split_part(encoded: &[u8]) -> (&[u8], &[u8]) {
    let mut end = 0;
    while let Some(zero) = find_zero(&encoded[end..]) {
        end += zero + 1;
        if encoded.get(end) == Some(&0) {
            return encoded.split_at(end + 1);
        }
    }
    (encoded, &[])
}

/// The first part, which is copied only if it has a zero byte, and what follows it.
#[inline(always)]
fn decode_part(encoded: &[u8]) -> (Cow<'_, [u8]>, &[u8]) {
    match find_zero(encoded).map(|zero| encoded.split_at(zero)) {
        Some((part, [0, 0, rest @ ..])) => (part.into(), rest),
        None => (encoded.into(), &[]),
        Some(_) => copy_part(encoded),
    }
}

fn copy_part(encoded: &[u8]) -> (Cow<'_, [u8]>, &[u8]) {
    let mut plain = Vec::with_capacity(encoded.len());
    let rest = decode_part_into(&mut plain, encoded);
    (plain.into(), rest)
}

/// Appends the first part to `plain`, and returns what follows it.
#[inline]
pub(super) fn decode_part_into<'a>(plain: &mut Vec<u8>, mut encoded: &'a [u8]) -> &'a [u8] {
    loop {
        match encoded {
            [0, 0, rest @ ..] | rest @ [] => return rest,
            [0, _, rest @ ..] | [0, rest @ ..] => {
                plain.push(0);
                encoded = rest;
            }
            _ => {
                let (text, rest) = encoded.split_at(find_zero(encoded).unwrap_or(encoded.len()));
                plain.extend_from_slice(text);
                encoded = rest;
            }
        }
    }
}

/// The family, qualifier and visibility that follow a row's prefix.
#[inline(always)]
pub(super) fn decode_column(encoded: &[u8]) -> [Cow<'_, [u8]>; 3] {
    let (family, rest) = decode_part(encoded.get(1..).unwrap_or_default());
    let (qualifier, rest) = decode_part(rest.get(1..).unwrap_or_default());
    [family, qualifier, decode_part(rest).0]
}

/// Most parts are so short that a loop is done before `memchr` has begun.
#[inline]
fn find_zero(bytes: &[u8]) -> Option<usize> {
    match bytes.iter().take(4).position(|byte| *byte == 0) {
        None => memchr::memchr(0, bytes),
        near => near,
    }
}

fn put_part(out: &mut Vec<u8>, part: &[u8]) {
    let mut copied = 0;
    for zero in memchr::memchr_iter(0, part) {
        out.extend_from_slice(&part[copied..=zero]);
        out.push(0xff);
        copied = zero + 1;
    }
    out.extend_from_slice(&part[copied..]);
    out.extend_from_slice(&[0, 0]);
}

fn put_inner_part(out: &mut Vec<u8>, part: &[u8]) {
    out.push(DEEPER);
    put_part(out, part);
}

pub(crate) fn new(row: &[u8], scope: Scope<'_>, version: Version) -> Key {
    let mut key = Vec::with_capacity(2 * (row.len() + SUFFIX_LEN));
    encode(&mut key, row, scope, version);
    Key(key.into())
}

/// Writes a whole key.
pub(crate) fn encode(out: &mut Vec<u8>, row: &[u8], scope: Scope<'_>, version: Version) {
    put_part(out, row);
    match scope {
        Scope::Row => {}
        Scope::Family(family) => put_inner_part(out, family),
        Scope::Column(column) => {
            put_inner_part(out, column.family);
            put_inner_part(out, column.qualifier);
            put_part(out, column.visibility);
        }
    }
    out.push(if version.is_tombstone { TOMBSTONE } else { DEEPER });
    out.put_u64(!version.timestamp);
    out.put_u64(!version.sequence);
}

/// What a key holds besides its scope.
pub(crate) struct Version {
    pub(crate) is_tombstone: bool,
    pub(crate) timestamp: u64,
    pub(crate) sequence: u64,
}

/// The bytes that sort after every key of an earlier row, and start every key of this one.
pub(crate) fn row_prefix(row: &[u8]) -> Vec<u8> {
    // The end of a single row's range has a zero byte to escape.
    let mut prefix = Vec::with_capacity(row.len() + 3);
    put_part(&mut prefix, row);
    prefix
}

/// Some families and columns, as what follows a row's prefix in their keys.
#[derive(Debug)]
pub struct ColumnSet(Vec<Infix>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Infix {
    bytes: Vec<u8>,
    family_len: usize,
}

impl ColumnSet {
    /// Each choice is a family and a qualifier, with any visibility, or else a whole family.
    pub fn new<'a>(choices: impl IntoIterator<Item = (&'a [u8], Option<&'a [u8]>)>) -> Self {
        let encode = |(family, qualifier): (&[u8], Option<&[u8]>)| {
            let mut bytes = Vec::with_capacity(family.len() + qualifier.map_or(0, <[_]>::len) + 6);
            put_inner_part(&mut bytes, family);
            let family_len = bytes.len();
            qualifier.inspect(|qualifier| put_inner_part(&mut bytes, qualifier));
            Infix { bytes, family_len }
        };
        let mut infixes: Vec<_> = choices.into_iter().map(encode).collect();
        infixes.sort_unstable();
        infixes.dedup_by(|later, earlier| later.bytes.starts_with(&earlier.bytes));
        Self(infixes)
    }

    /// If `key` has no bearing on the set, the next place where something can: a family's tombstones, a
    /// column, or the next row.
    pub(crate) fn skip_target(&self, key: Key<&[u8]>) -> Option<Vec<u8>> {
        let (row, scope) = split_part(key.scope());
        let is_passed = |it: &Infix| *it.bytes < *scope && !scope.starts_with(&it.bytes);
        let Some(Infix { bytes, family_len }) = self.0.get(self.0.partition_point(is_passed))
        else {
            return Some(after(row));
        };
        if scope.starts_with(bytes) || bytes.starts_with(scope) {
            return None;
        }
        let family = &bytes[..*family_len];
        Some([row, if family > scope { family } else { bytes }].concat())
    }
}

/// A version of a column at which a read starts.
#[derive(Clone, Debug)]
pub(crate) struct Start(Key);

impl Start {
    pub(crate) fn new(row: &[u8], column: Column<'_>, timestamp: u64) -> Self {
        let version = Version { is_tombstone: false, timestamp, sequence: u64::MAX };
        Self(new(row, Scope::Column(column), version))
    }

    /// If `key` comes before the start and has no bearing on it, the next place where something can: the family's
    /// tombstones, the column's, or the start itself.
    pub(crate) fn skip_target(&self, key: Key<&[u8]>) -> Option<Vec<u8>> {
        let Self(start) = self;
        if key >= start.lend() || key.is_tombstone() && start.scope().starts_with(key.scope()) {
            return None;
        }
        let places = [start.family_prefix(), start.scope(), start.as_bytes()];
        places.into_iter().find(|place| *place > key.as_bytes()).map(<[u8]>::to_vec)
    }
}

// These are places to seek to. Each takes the encoded row, family or column that it is about.

/// After every key of `scope`, and before any later key.
pub(crate) fn after(scope: &[u8]) -> Vec<u8> {
    [scope, &[DEEPER + 1]].concat()
}

/// After the tombstones for all of `scope`, and before what they can hide.
pub(crate) fn after_tombstones(scope: &[u8]) -> Vec<u8> {
    [scope, &[DEEPER]].concat()
}

/// Before the puts of a `column` that have this `timestamp` or an older one.
pub(crate) fn before_version(column: &[u8], timestamp: u64) -> Vec<u8> {
    [column, &[DEEPER], &(!timestamp).to_be_bytes()].concat()
}

/// Before the keys with this `qualifier` in a `family`.
pub(crate) fn before_column(family: &[u8], qualifier: &[u8]) -> Vec<u8> {
    let mut place = family.to_vec();
    put_inner_part(&mut place, qualifier);
    place
}
