//! Java's regular expressions, run by the `regex` crate.
//!
//! The two syntaxes look alike and differ in what `.`, `$`, `\w` or a flag means, so [`syntax`] rewrites
//! a pattern in full. What the crate cannot do in Java's way is refused by name: look-around, back
//! references and possessive matching at once, and a few uses of anchors only for a text that they would
//! get wrong.

mod classes;
mod reader;
mod syntax;
#[cfg(test)]
mod tests;

use regex::{Regex, RegexBuilder};

use self::syntax::{Anchors, translate};
use super::{Exception, Result};

/// What Java takes for the end of a line, besides CR and LF.
const RARE_LINE_ENDS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

/// Whether the Java regex `pattern` matches all of a name, which is one line and not empty.
pub(crate) fn whole_match(pattern: &str) -> Result<impl Fn(&str) -> bool + use<>> {
    let (source, _) = translate(pattern, 0)?;
    let regex = Allowance::new().compile(&format!(r"\A(?:{source})\z"))?;
    Ok(move |name: &str| regex.is_match(name))
}

#[derive(Debug)]
pub(super) struct Pattern {
    regex: Regex,
    anchors: Anchors,
}

impl Pattern {
    /// `flags` are those of `java.util.regex.Pattern`.
    pub fn new(pattern: &str, flags: u32, allowance: &mut Allowance) -> Result<Self> {
        let (source, anchors) = translate(pattern, flags)?;
        Ok(Self { regex: allowance.compile(&source)?, anchors })
    }

    /// Java's `find`.
    pub fn is_in(&self, text: &str) -> Result<bool> {
        let Anchors { has_line_start, has_line_end, has_inner_end } = self.anchors;
        let ends_line = text.ends_with(['\r', '\n']) || text.ends_with(RARE_LINE_ENDS);
        if has_inner_end && ends_line {
            return Err(unsupported("more after `$`, for a value that ends with a line break,"));
        }
        if (has_line_start || has_line_end) && text.contains(RARE_LINE_ENDS) {
            return Err(unsupported("MULTILINE, for a value with U+0085, U+2028 or U+2029,"));
        }
        let end = self.regex.shortest_match(text);
        // For Java no line starts at the very end, and this match may rest on one that does.
        if has_line_start && end == Some(text.len()) && (ends_line || text.is_empty()) {
            return Err(unsupported(
                "a MULTILINE `^`, for a match that reaches an empty last line,",
            ));
        }
        Ok(end.is_some())
    }
}

/// Bounds the memory for the patterns of one filter. A few bytes, like `.{999}`, compile to a lot, so
/// only some patterns may be large.
#[derive(Debug)]
pub(super) struct Allowance {
    large_patterns: u32,
}

impl Allowance {
    const SMALL_BYTES: usize = 32 << 10;
    const LARGE_BYTES: usize = 2 << 20;

    pub fn new() -> Self {
        Self { large_patterns: 16 }
    }

    fn compile(&mut self, source: &str) -> Result<Regex> {
        let build =
            |bytes| RegexBuilder::new(source).size_limit(bytes).dfa_size_limit(bytes).build();
        let mut regex = build(Self::SMALL_BYTES);
        if matches!(regex, Err(regex::Error::CompiledTooBig(_))) && self.large_patterns > 0 {
            self.large_patterns -= 1;
            regex = build(Self::LARGE_BYTES);
        }
        regex.map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => unsupported("so much repetition"),
            // The lines before the last quote the translation, which the user never wrote.
            _ => unsupported(format!("this ({})", error.to_string().lines().last().unwrap_or(""))),
        })
    }
}

fn unsupported(what: impl std::fmt::Display) -> Exception {
    Exception::unsupported(format!("{what} in a regex"))
}

fn invalid(what: impl std::fmt::Display) -> Exception {
    Exception::invalid(format!("a regex has {what}"))
}
