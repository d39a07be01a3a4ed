//! How the page shows users' bytes: UTF-8 as text, and the rest as escapes.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Serialize;

use crate::schema::Extent;

const MAX_SHOWN_BYTES: usize = 1024;
/// How many characters are shown from each end of a tablet's boundary.
const BOUNDARY_END: usize = 24;

/// The start of `bytes`, and their length if there are more.
pub(super) fn show(bytes: &[u8]) -> String {
    if bytes.len() <= MAX_SHOWN_BYTES {
        return escape(bytes);
    }
    let continues_a_character = |at: &usize| bytes[*at] & 0xc0 == 0x80;
    let end = (MAX_SHOWN_BYTES - 3..=MAX_SHOWN_BYTES).rfind(|at| !continues_a_character(at));
    format!("{}… ({} bytes)", escape(&bytes[..end.unwrap_or(MAX_SHOWN_BYTES)]), bytes.len())
}

fn escape(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if character == '\\' || character.is_control() || reorders {
                text.extend(character.escape_debug());
            } else {
                text.push(character);
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// Long keys tend to differ at their ends, so it is the middle that is left out.
fn boundary(row: &[u8]) -> String {
    let text: Vec<_> = escape(row).chars().collect();
    match text.len() > 2 * BOUNDARY_END {
        true => text[..BOUNDARY_END]
            .iter()
            .chain(&['…'])
            .chain(&text[text.len() - BOUNDARY_END..])
            .collect(),
        false => text.into_iter().collect(),
    }
}

/// Two tablets can have the same `name`, since it is cut short. The page tells them apart by `id`.
#[derive(Serialize)]
pub(super) struct TabletName {
    id: String,
    /// Such as `users[a..m]`.
    pub(super) name: String,
}

impl TabletName {
    pub(super) fn new(table: &str, tablet: &Extent) -> Self {
        let mut hasher = DefaultHasher::new();
        tablet.hash(&mut hasher);
        let (start, end) = (tablet.rows.start(), tablet.rows.end().map_or(&[][..], |end| end));
        Self {
            id: hasher.finish().to_string(),
            name: format!("{table}[{}..{}]", boundary(start), boundary(end)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_any_script_stays_text_and_is_cut_between_characters() {
        assert_eq!(show("हिन्दी \"é\"\u{202e}\n".as_bytes()), r#"हिन्दी "é"\u{202e}\n"#);
        assert_eq!(show("€".repeat(400).as_bytes()), "€".repeat(341) + "… (1200 bytes)");
    }
}
