//! What commands print. Users' bytes stay text: nothing in them reaches a terminal as a control code.

use std::fmt::{self, Display, Write as _};
use std::io::{self, BufWriter, Stdout, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};
use serde_json::json;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    Usage(String),
    Io(io::Error),
    Other(String),
}

impl Failure {
    pub(crate) fn usage(cause: impl Display) -> Self {
        Self::Usage(cause.to_string())
    }

    /// Whether whoever reads the output has had enough, which is no error.
    pub(crate) fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl From<minicluster::Error> for Failure {
    fn from(error: minicluster::Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(cause) | Self::Other(cause) => f.write_str(cause),
            Self::Io(error) => error.fmt(f),
        }
    }
}

/// Standard output, as lines for people or as lines of JSON.
pub(crate) struct Output {
    pub(crate) writer: BufWriter<Stdout>,
    pub(crate) is_json: bool,
}

impl Output {
    pub(crate) fn new(is_json: bool) -> Self {
        Self { writer: BufWriter::new(io::stdout()), is_json }
    }

    /// Prints one result, in one of its two forms.
    pub(crate) fn print(&mut self, text: impl Display, json: &impl Serialize) -> Outcome {
        if self.is_json { write_json(&mut self.writer, json) } else { self.line(text) }
    }

    /// Reports the success of a command that has no result.
    pub(crate) fn done(&mut self, text: impl Display) -> Outcome {
        self.print(text, &json!({ "ok": true }))
    }

    pub(crate) fn line(&mut self, text: impl Display) -> Outcome {
        Ok(writeln!(self.writer, "{}", Inert(&text.to_string()))?)
    }

    pub(crate) fn flush(&mut self) -> Outcome {
        Ok(self.writer.flush()?)
    }
}

/// Writes a line of JSON.
pub(crate) fn write_json(out: &mut impl Write, value: &impl Serialize) -> Outcome {
    let text = serde_json::to_string(value).map_err(io::Error::from)?;
    // JSON need not escape all that a terminal obeys, but it may.
    for piece in text.split_inclusive(is_active) {
        match piece.chars().next_back().filter(|last| is_active(*last)) {
            Some(last) => {
                write!(out, "{}\\u{:04x}", piece.trim_end_matches(last), u32::from(last))?
            }
            None => out.write_all(piece.as_bytes())?,
        }
    }
    Ok(writeln!(out)?)
}

/// Prints a line to standard error, if that is open.
pub(crate) fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{}", Inert(&text.to_string()));
}

/// Whether a terminal would act on it: a control code, or one that reorders the text around it.
pub(crate) fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn write_hex(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| write!(f, r"\x{byte:02x}"))
}

/// Our own text, which may quote a user's. Only its tabs and line breaks stay active.
struct Inert<'a>(&'a str);

impl Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '\t' | '\n' => f.write_char(character),
            _ if is_active(character) => {
                write_hex(f, character.encode_utf8(&mut [0; 4]).as_bytes())
            }
            _ => f.write_char(character),
        })
    }
}

/// A user's bytes on one line, in the form that `--escapes` reads.
pub(crate) struct Escaped<'a>(pub(crate) &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\\' => f.write_str(r"\\")?,
                    _ if is_active(character) => {
                        write_hex(f, character.encode_utf8(&mut [0; 4]).as_bytes())?
                    }
                    _ => f.write_char(character)?,
                }
            }
            write_hex(f, chunk.invalid())?;
        }
        Ok(())
    }
}

/// A user's bytes in JSON: a string if they are UTF-8, and otherwise `{"base64": "…"}`.
pub(crate) struct Json<'a>(pub(crate) &'a [u8]);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_map([("base64", BASE64_STANDARD.encode(self.0))]),
        }
    }
}
