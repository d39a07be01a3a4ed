//! How CSV and TSV carry what they cannot hold as it is: bytes that are not UTF-8, characters that a
//! terminal obeys, and text that a spreadsheet would run.
//!
//! Such a line says `percent` in its `encoding` column, and spells just those bytes, and `%`, as `%XX`. It
//! stays legible, and on every other line a `%` is only a `%`.

use minicluster::Result;

use super::{excerpt, invalid};
use crate::output::is_active;

/// What the `encoding` column calls it.
pub(super) const NAME: &str = "percent";

/// Whether `field` has to be encoded. Of the control characters, those in `allowed` need not be.
pub(super) fn is_needed(field: &[u8], allowed: &[char]) -> bool {
    let is_unsafe = |c| is_active(c) && !allowed.contains(&c);
    str::from_utf8(field).map_or(true, |text| is_formula(text) || text.contains(is_unsafe))
}

/// A signed number is the one thing that starts like a formula and computes nothing.
fn is_formula(text: &str) -> bool {
    let is_number =
        |text: &str| text.ends_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number(text.trim())
}

pub(super) fn encode(field: &[u8]) -> String {
    let mut encoded = String::with_capacity(field.len());
    let is_guarded = is_formula(&String::from_utf8_lossy(field));
    for chunk in field.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c == '%' || is_active(c) || (is_guarded && encoded.is_empty()) {
                escape(c.encode_utf8(&mut [0; 4]).as_bytes(), &mut encoded);
            } else {
                encoded.push(c);
            }
        }
        escape(chunk.invalid(), &mut encoded);
    }
    encoded
}

fn escape(bytes: &[u8], encoded: &mut String) {
    let digit = |half: u8| char::from(b"0123456789ABCDEF"[usize::from(half)]);
    encoded.extend(bytes.iter().flat_map(|byte| ['%', digit(byte >> 4), digit(byte & 15)]));
}

/// Unlike a URL's decoder, refuses a stray `%`: the line has been edited or cut short.
pub(super) fn decode(field: &str) -> Result<Vec<u8>> {
    let mut pieces = field.split('%');
    let mut decoded = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digit = |at: usize| char::from(*piece.as_bytes().get(at)?).to_digit(16);
        let Some((high, low)) = digit(0).zip(digit(1)) else {
            return Err(invalid(format_args!(
                "{} has a % without two hexadecimal digits; on a percent-encoded line, write it as %25",
                excerpt(field)
            )));
        };
        decoded.push((high << 4 | low) as u8);
        decoded.extend_from_slice(&piece.as_bytes()[2..]);
    }
    Ok(decoded)
}
