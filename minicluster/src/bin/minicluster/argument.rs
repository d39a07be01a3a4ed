//! The kinds of value that commands take.

use std::ffi::OsString;
use std::time::Duration;

use minicluster::{Bytes, RowRange};

use crate::command::Context;
use crate::output::{Failure, Outcome};

/// A row, a family, a qualifier or a value. It is taken as it stands, unless `--escapes` is given.
#[derive(Clone)]
pub(crate) struct Argument(Vec<u8>);

impl From<OsString> for Argument {
    fn from(text: OsString) -> Self {
        Self(text.into_encoded_bytes())
    }
}

impl Argument {
    pub(crate) fn bytes(&self, has_escapes: bool) -> Outcome<Vec<u8>> {
        if !has_escapes {
            return Ok(self.0.clone());
        }
        let (mut rest, mut bytes) = (&self.0[..], Vec::new());
        while !rest.is_empty() {
            let (byte, length) = unescape(rest).ok_or_else(|| {
                let text = String::from_utf8_lossy(&self.0);
                Failure::Usage(format!(r"{text} has a backslash that starts neither \xNN nor \\"))
            })?;
            bytes.push(byte);
            rest = &rest[length..];
        }
        Ok(bytes)
    }
}

/// The first byte that `text` stands for, and how much of it that takes.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let digit = |digit: u8| char::from(digit).to_digit(16);
    match *text {
        [b'\\', b'\\', ..] => Some((b'\\', 2)),
        [b'\\', b'x', high, low, ..] => Some(((digit(high)? * 16 + digit(low)?) as u8, 4)),
        [b'\\', ..] | [] => None,
        [byte, ..] => Some((byte, 1)),
    }
}

#[derive(clap::Args)]
pub(crate) struct Rows {
    /// The first row
    #[arg(long, value_name = "ROW")]
    start: Option<Argument>,
    /// The row to stop before
    #[arg(long, value_name = "ROW")]
    end: Option<Argument>,
    /// Only the rows that start like this
    #[arg(long, conflicts_with_all = ["start", "end"])]
    prefix: Option<Argument>,
}

impl Rows {
    pub(crate) fn range(&self, context: &Context<'_>) -> Outcome<RowRange> {
        let bytes = |argument: &Option<Argument>| {
            argument.as_ref().map(|argument| context.bytes(argument).map(Bytes::from)).transpose()
        };
        Ok(match bytes(&self.prefix)? {
            Some(prefix) => RowRange::prefix(prefix),
            None => RowRange::new(bytes(&self.start)?.unwrap_or_default(), bytes(&self.end)?),
        })
    }
}

/// Such as `500ms` or `2m`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}
