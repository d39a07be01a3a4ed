//! The characters of a Java pattern, and the flags in force where it is being read.

use super::{Result, invalid, unsupported};

pub(super) const UNIX_LINES: u32 = 1;
pub(super) const CASE_INSENSITIVE: u32 = 2;
pub(super) const COMMENTS: u32 = 4;
pub(super) const MULTILINE: u32 = 8;
pub(super) const LITERAL: u32 = 16;
pub(super) const DOTALL: u32 = 32;
pub(super) const UNICODE_CASE: u32 = 64;
pub(super) const CANON_EQ: u32 = 128;
pub(super) const UNICODE_CHARACTER_CLASS: u32 = 256;

pub(super) struct Reader<'a> {
    pub rest: &'a str,
    pub flags: u32,
    /// How many of the classes so far need Unicode's tables.
    pub unicode_classes: usize,
}

impl<'a> Reader<'a> {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The next character that is not a comment.
    pub fn peek(&mut self) -> Option<char> {
        while self.has(COMMENTS) {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\x0B', '\x0C', '\r']);
            if !self.rest.starts_with('#') {
                break;
            }
            let is_unix = self.has(UNIX_LINES);
            let ends_line =
                |c| c == '\n' || !is_unix && (c == '\r' || super::RARE_LINE_ENDS.contains(&c));
            self.take_while(usize::MAX, |c| !ends_line(c));
        }
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek()?;
        self.next_verbatim()
    }

    pub fn next_verbatim(&mut self) -> Option<char> {
        self.take_while(1, |_| true).chars().next()
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    pub fn take_while(&mut self, limit: usize, accepts: impl Fn(char) -> bool) -> &'a str {
        let length =
            self.rest.chars().take(limit).take_while(|&c| accepts(c)).map(char::len_utf8).sum();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// The character that a backslash, `letter` and perhaps what follows stand for.
    pub fn escaped_char(&mut self, letter: char) -> Result<char> {
        let code = match letter {
            'a' => Some(0x07),
            'e' => Some(0x1B),
            'f' => Some(0x0C),
            'n' => Some(0x0A),
            'r' => Some(0x0D),
            't' => Some(0x09),
            'c' => self.next_verbatim().map(|c| u32::from(c) ^ 0x40),
            '0' => {
                let limit = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                u32::from_str_radix(self.take_while(limit, |c| c.is_digit(8)), 8).ok()
            }
            'x' if self.eat("{") => {
                let digits = self.take_while(usize::MAX, |c| c.is_ascii_hexdigit());
                u32::from_str_radix(digits, 16).ok().filter(|_| self.eat("}"))
            }
            'x' => self.hex(2),
            'u' => self.utf16(),
            '1'..='9' | 'k' => return Err(unsupported("a back reference")),
            'N' | 'R' | 'X' => return Err(unsupported(format!("`\\{letter}`"))),
            _ if letter.is_ascii_alphabetic() => None,
            _ => Some(letter.into()),
        };
        let code = code.ok_or_else(|| invalid(format!("a malformed escape `\\{letter}`")))?;
        char::from_u32(code).ok_or_else(|| unsupported(format!("the code point {code:#X}")))
    }

    fn hex(&mut self, length: usize) -> Option<u32> {
        let digits = self.take_while(length, |c| c.is_ascii_hexdigit());
        u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == length)
    }

    fn utf16(&mut self) -> Option<u32> {
        let first = self.hex(4)?;
        if !(0xD800..0xDC00).contains(&first) || !self.eat(r"\u") {
            return Some(first);
        }
        let second = self.hex(4).filter(|unit| (0xDC00..0xE000).contains(unit));
        Some(second.map_or(first, |second| 0x10000 + ((first & 0x3FF) << 10 | second & 0x3FF)))
    }
}

/// Spells out what `\Q` and `\E` enclose. Java also does that before it parses.
pub(super) fn unquote(mut pattern: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = pattern.split_once('\\') {
        plain += before;
        let mut after = after.chars();
        match after.next() {
            Some('Q') => {
                let (quoted, rest) =
                    after.as_str().split_once(r"\E").unwrap_or((after.as_str(), ""));
                plain.extend(quoted.chars().map(escape));
                after = rest.chars();
            }
            other => plain.extend(['\\'].into_iter().chain(other)),
        }
        pattern = after.as_str();
    }
    plain + pattern
}

/// `c` in a form that means only itself, anywhere in either syntax.
pub(super) fn escape(c: char) -> String {
    format!(r"\x{{{:X}}}", u32::from(c))
}
