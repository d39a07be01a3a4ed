//! Rewrites a Java pattern for the `regex` crate. The result depends on no flag of the crate's: each
//! piece spells out what Java's flags make of it.

use super::reader::{
    CANON_EQ, CASE_INSENSITIVE, COMMENTS, DOTALL, LITERAL, MULTILINE, Reader, UNICODE_CASE,
    UNICODE_CHARACTER_CLASS, UNIX_LINES, escape, unquote,
};
use super::{Result, invalid, unsupported};

/// The translation is longer than the pattern, and the crate parses it before any limit applies.
const MAX_BYTES: usize = 64 << 10;

/// The anchors in a pattern whose translation is not right for every text.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Anchors {
    /// `^` with MULTILINE.
    pub has_line_start: bool,
    /// `$` with MULTILINE.
    pub has_line_end: bool,
    /// A plain `$` with more to match after it.
    pub has_inner_end: bool,
}

pub(super) fn translate(pattern: &str, mut flags: u32) -> Result<(String, Anchors)> {
    if pattern.len() > MAX_BYTES {
        return Err(unsupported(format!("more than {MAX_BYTES} bytes")));
    }
    if flags >= UNICODE_CHARACTER_CLASS << 1 {
        return Err(invalid(format!("the unknown flags {flags:#X}")));
    }
    if flags & CANON_EQ != 0 {
        return Err(unsupported("CANON_EQ"));
    }
    if flags & UNICODE_CHARACTER_CLASS != 0 {
        flags |= UNICODE_CASE;
    }
    let plain =
        if flags & LITERAL == 0 { unquote(pattern) } else { pattern.chars().map(escape).collect() };
    let mut translator = Translator {
        reader: Reader { rest: &plain, flags, unicode_classes: 0 },
        anchors: Anchors::default(),
    };
    let whole = translator.alternatives(0)?;
    if translator.reader.eat(")") {
        return Err(invalid("an unopened `)`"));
    }
    Ok((whole.source, translator.anchors))
}

/// A part of the translation.
#[derive(Default)]
struct Piece {
    source: String,
    /// Whether it may finish with a plain `$`.
    has_end: bool,
}

impl<S: Into<String>> From<S> for Piece {
    fn from(source: S) -> Self {
        Self { source: source.into(), has_end: false }
    }
}

struct Translator<'a> {
    reader: Reader<'a>,
    anchors: Anchors,
}

impl Translator<'_> {
    const MAX_DEPTH: usize = 50;

    /// Everything up to a `)` or the end.
    fn alternatives(&mut self, depth: usize) -> Result<Piece> {
        if depth > Self::MAX_DEPTH {
            return Err(unsupported(format!("groups nested more than {} deep", Self::MAX_DEPTH)));
        }
        let mut whole = Piece::default();
        let mut follows_end = false;
        while self.reader.peek().is_some_and(|c| c != ')') {
            if self.reader.eat("|") {
                whole.source.push('|');
                follows_end = false;
            } else if let Some(atom) = self.atom(depth)? {
                let repetition = self.repetition()?;
                self.anchors.has_inner_end |=
                    follows_end || atom.has_end && repetition.starts_with('{');
                follows_end = atom.has_end;
                whole.has_end |= atom.has_end;
                whole.source.extend([atom.source, repetition]);
            }
        }
        Ok(whole)
    }

    /// `None` for what only sets flags.
    fn atom(&mut self, depth: usize) -> Result<Option<Piece>> {
        // Java takes counts that follow nothing as counts of the empty text.
        if self.reader.peek() == Some('{') {
            return Ok(Some("(?:)".into()));
        }
        let Some(c) = self.reader.next() else { return Ok(None) };
        let reader = &mut self.reader;
        let is_unix = reader.has(UNIX_LINES);
        Ok(Some(match c {
            '(' => return self.group(depth),
            '[' => reader.class()?.into(),
            '\\' => self.escape()?,
            '.' if reader.has(DOTALL) => "(?s:.)".into(),
            '.' if is_unix => r"[^\n]".into(),
            '.' => r"[^\n\r\x85\u2028\u2029]".into(),
            '^' if reader.has(MULTILINE) => {
                self.anchors.has_line_start = true;
                if is_unix { "(?m:^)" } else { "(?mR:^)" }.into()
            }
            '$' if reader.has(MULTILINE) => {
                self.anchors.has_line_end = true;
                if is_unix { "(?m:$)" } else { "(?mR:$)" }.into()
            }
            '^' => r"\A".into(),
            '$' => self.end(),
            '*' | '+' | '?' => return Err(invalid(format!("nothing for `{c}` to repeat"))),
            _ => reader.literal(c).into(),
        }))
    }

    /// Java's `$` looks past one last line break. This takes it instead, which is the same unless more
    /// is to be matched.
    fn end(&self) -> Piece {
        let source = match self.reader.has(UNIX_LINES) {
            true => r"(?:\n?\z)",
            false => r"(?:(?:(?mR:$)\r?\n?|[\x85\u2028\u2029])\z)",
        };
        Piece { source: source.into(), has_end: true }
    }

    fn escape(&mut self) -> Result<Piece> {
        let reader = &mut self.reader;
        let letter = reader.next_verbatim().ok_or_else(|| invalid("a backslash at its end"))?;
        Ok(match letter {
            'A' | 'G' => r"\A".into(),
            'z' => r"\z".into(),
            'Z' => self.end(),
            'b' if reader.rest.starts_with("{g}") => return Err(unsupported(r"`\b{g}`")),
            'b' => r"(?:\b)".into(),
            'B' => r"\B".into(),
            _ => match reader.escaped_class(letter)? {
                Some(class) => class.into(),
                None => reader.escaped_char(letter).map(|c| reader.literal(c))?.into(),
            },
        })
    }

    fn group(&mut self, depth: usize) -> Result<Option<Piece>> {
        let reader = &mut self.reader;
        let outer_flags = reader.flags;
        if reader.eat("?") {
            if ["=", "!", "<=", "<!"].into_iter().any(|kind| reader.eat(kind)) {
                return Err(unsupported("look-ahead or look-behind"));
            } else if reader.eat(">") {
                return Err(unsupported("an atomic group"));
            } else if reader.eat("<") {
                let name = reader.take_while(usize::MAX, |c| c.is_ascii_alphanumeric());
                if !name.starts_with(char::is_alphabetic) || !reader.eat(">") {
                    return Err(invalid("a malformed group name"));
                }
            } else if self.set_flags()? == ')' {
                return Ok(None);
            }
        }
        let inner = self.alternatives(depth + 1)?;
        if !self.reader.eat(")") {
            return Err(invalid("an unclosed `(`"));
        }
        self.reader.flags = outer_flags;
        Ok(Some(Piece { source: format!("(?:{})", inner.source), ..inner }))
    }

    /// Reads the likes of `i-s`, and returns the `:` or `)` after them.
    fn set_flags(&mut self) -> Result<char> {
        let mut turns_on = true;
        loop {
            let flag = match self.reader.next() {
                Some(end @ (':' | ')')) => return Ok(end),
                Some('-') if turns_on => {
                    turns_on = false;
                    continue;
                }
                Some('d') => UNIX_LINES,
                Some('i') => CASE_INSENSITIVE,
                Some('x') => COMMENTS,
                Some('m') => MULTILINE,
                Some('s') => DOTALL,
                Some('u') => UNICODE_CASE,
                Some('U') => UNICODE_CHARACTER_CLASS | UNICODE_CASE,
                Some('c') => return Err(unsupported("CANON_EQ")),
                _ => return Err(invalid("an unknown flag or kind of group")),
            };
            let flags = &mut self.reader.flags;
            *flags = if turns_on { *flags | flag } else { *flags & !flag };
        }
    }

    /// Empty if there is none.
    fn repetition(&mut self) -> Result<String> {
        let reader = &mut self.reader;
        let repetition =
            if let Some(sign) = ["*", "+", "?"].into_iter().find(|sign| reader.eat(sign)) {
                sign.into()
            } else if reader.eat("{") {
                self.counts().ok_or_else(|| invalid("a malformed `{`"))?
            } else {
                return Ok(String::new());
            };
        if self.reader.eat("+") {
            return Err(unsupported("a possessive quantifier"));
        }
        // Reluctance changes what is matched, but not whether.
        self.reader.eat("?");
        Ok(repetition)
    }

    fn counts(&mut self) -> Option<String> {
        let count = |reader: &mut Reader| {
            reader.peek();
            reader.take_while(usize::MAX, |c| c.is_ascii_digit()).parse::<u32>().ok()
        };
        let reader = &mut self.reader;
        let least = count(reader)?;
        let counts = match reader.eat(",").then(|| count(reader)) {
            None => format!("{{{least}}}"),
            Some(None) => format!("{{{least},}}"),
            Some(Some(most)) if least <= most => format!("{{{least},{most}}}"),
            Some(Some(_)) => return None,
        };
        reader.eat("}").then_some(counts)
    }
}
