//! An import's input as UTF-8, with its lines counted. No line is held that is too long to be a cell.

use std::io::{self, BufRead, BufReader, Read};
use std::mem;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use minicluster::{Error, ErrorKind, Result, limits};

use super::{at_line, invalid, io_failure};

/// Room for the largest cell with each byte spelled as `\u0000`.
pub(super) const MAX_RECORD_BYTES: usize = 6 * limits::MAX_VALUE_BYTES + (8 << 20);

pub(super) struct Text {
    input: BufReader<Box<dyn Read + Send>>,
    line: u64,
    is_after_return: bool,
    /// What a [preview](Self::preview) has taken so far.
    previewed: Option<Vec<u8>>,
}

impl Text {
    /// A byte-order mark decides the encoding, or else `encoding` does, or else it is UTF-8.
    pub(super) fn new(
        input: impl Read + Send + 'static,
        encoding: Option<&'static Encoding>,
    ) -> Self {
        // UTF-8 is passed through, so that a bad byte is reported rather than replaced.
        let encoding = encoding.filter(|encoding| *encoding != UTF_8);
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .utf8_passthru(encoding.is_none())
            .bom_override(true)
            .strip_bom(true)
            .build(input);
        Self { input: buffered(decoded), line: 1, is_after_return: false, previewed: None }
    }

    /// Lets `read` take as much as it likes, and then puts that back.
    pub(super) fn preview<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let position = (self.line, self.is_after_return);
        self.previewed = Some(Vec::new());
        let outcome = read(self);
        let taken = io::Cursor::new(self.previewed.take().unwrap_or_default());
        let rest = mem::replace(&mut self.input, buffered(io::empty()));
        self.input = buffered(taken.chain(rest));
        (self.line, self.is_after_return) = position;
        outcome
    }

    /// The number of the line that the next byte is on.
    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// Some of what comes next. It is empty only at the end.
    pub(super) fn peek(&mut self) -> Result<&[u8]> {
        self.input.fill_buf().map_err(io_failure)
    }

    /// Moves `count` bytes of what was [peeked](Self::peek) to `taken`.
    pub(super) fn take(&mut self, count: usize, taken: &mut Vec<u8>) {
        taken.extend_from_slice(&self.input.buffer()[..count]);
        self.skip(count);
    }

    fn skip(&mut self, count: usize) {
        for &byte in &self.input.buffer()[..count] {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.is_after_return));
            self.is_after_return = byte == b'\r';
        }
        if let Some(previewed) = &mut self.previewed {
            previewed.extend_from_slice(&self.input.buffer()[..count]);
        }
        self.input.consume(count);
    }

    /// Returns the first byte that stays, unless the input ends.
    pub(super) fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        loop {
            match self.peek()?.first().copied() {
                Some(byte) if is_skipped(byte) => self.skip(1),
                next => return Ok(next),
            }
        }
    }

    pub(super) fn skip_to_line(&mut self, line: u64) -> Result<()> {
        while self.line < line && !self.peek()?.is_empty() {
            self.skip(1);
        }
        // The line feed of a CRLF is left.
        self.skip_while(is_line_end).map(drop)
    }

    /// The next line that is not blank, and its number. LF, CRLF and CR all end a line.
    pub(super) fn next_line(&mut self) -> Result<Option<(u64, String)>> {
        while self.skip_while(is_line_end)?.is_some() {
            let (number, mut line) = (self.line, Vec::new());
            loop {
                match self.peek()?.iter().take_while(|byte| !is_line_end(**byte)).count() {
                    0 => break,
                    count => self.take(count, &mut line),
                }
                check_length(line.len()).map_err(|error| at_line(number, error))?;
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some((number, to_string(line).map_err(|e| at_line(number, e))?)));
            }
        }
        Ok(None)
    }
}

fn buffered(input: impl Read + Send + 'static) -> BufReader<Box<dyn Read + Send>> {
    BufReader::with_capacity(64 << 10, Box::new(input))
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Refuses a record that has grown to `length` bytes, if no cell is that long.
pub(super) fn check_length(length: usize) -> Result<()> {
    if length > MAX_RECORD_BYTES {
        let cause = format!(
            "the record is over {} MiB long; is a closing quote or a line break missing?",
            MAX_RECORD_BYTES >> 20
        );
        return Err(Error::new(ErrorKind::TooLarge, cause));
    }
    Ok(())
}

pub(super) fn to_string(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let byte = error.as_bytes()[error.utf8_error().valid_up_to()];
        invalid(format_args!(
            "the byte {byte:#04x} is not UTF-8; if the file is text, name its encoding, as in \
             --encoding windows-1252"
        ))
    })
}
