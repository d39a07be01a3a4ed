//! Visibility expressions, in Accumulo's grammar.
//!
//! ```text
//! expression = "" | list
//! list       = term ("&" term)* | term ("|" term)*
//! term       = label | "(" list ")"
//! label      = [A-Za-z0-9_.:/-]+ | '"' (any character but '"' and '\' | '\"' | '\\')+ '"'
//! ```

use std::borrow::Cow;

use super::limits::{self, MAX_VISIBILITY_DEPTH};
use crate::error::{Error, Result, error};

pub(crate) fn validate(expression: &[u8]) -> Result<()> {
    evaluate(expression, &|_| false).map(drop)
}

/// Whether `expression` is true when just the labels that the reader `holds` are.
#[inline]
pub(crate) fn evaluate(expression: &[u8], holds: &dyn Fn(&[u8]) -> bool) -> Result<bool> {
    if expression.is_empty() {
        return Ok(true);
    }
    limits::check("visibility", expression.len(), limits::MAX_VISIBILITY_BYTES)?;
    let mut parser = Parser { text: expression, at: 0, holds };
    let value = parser.list(0)?;
    parser.peek().map_or(Ok(value), |_| Err(parser.invalid("expected '&', '|' or the end")))
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    holds: &'a dyn Fn(&[u8]) -> bool,
}

impl<'a> Parser<'a> {
    fn list(&mut self, depth: usize) -> Result<bool> {
        let mut value = self.term(depth)?;
        let first = self.peek();
        while let Some(operator @ (b'&' | b'|')) = self.peek() {
            if Some(operator) != first {
                return Err(self.invalid("'&' and '|' need parentheses to be mixed"));
            }
            self.at += 1;
            let next = self.term(depth)?;
            value = if operator == b'&' { value && next } else { value || next };
        }
        Ok(value)
    }

    fn term(&mut self, depth: usize) -> Result<bool> {
        let label = match self.peek() {
            Some(b'(') => return self.group(depth + 1),
            Some(b'"') => Cow::Owned(self.quoted()?),
            _ => Cow::Borrowed(self.bare()?),
        };
        Ok((self.holds)(&label))
    }

    fn group(&mut self, depth: usize) -> Result<bool> {
        if depth > MAX_VISIBILITY_DEPTH {
            return Err(
                self.invalid(&format!("parentheses nest more than {MAX_VISIBILITY_DEPTH} deep"))
            );
        }
        self.at += 1;
        let value = self.list(depth)?;
        if self.peek() != Some(b')') {
            return Err(self.invalid("expected '&', '|' or ')'"));
        }
        self.at += 1;
        Ok(value)
    }

    fn bare(&mut self) -> Result<&'a [u8]> {
        let rest = &self.text[self.at..];
        let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.:/".contains(byte);
        match rest.iter().take_while(is_plain).count() {
            0 => Err(self.invalid("expected a label or '('")),
            len => {
                self.at += len;
                Ok(&rest[..len])
            }
        }
    }

    fn quoted(&mut self) -> Result<Vec<u8>> {
        let (start, mut label) = (self.at, Vec::new());
        loop {
            self.at += 1;
            let is_escaped = self.peek() == Some(b'\\');
            self.at += usize::from(is_escaped);
            match (self.peek(), is_escaped) {
                (None, _) => return Err(self.invalid("expected a closing quote")),
                (Some(b'"'), false) => break,
                (Some(byte @ (b'"' | b'\\')), true) | (Some(byte), false) => label.push(byte),
                (Some(_), true) => return Err(self.invalid("only '\"' and '\\' can be escaped")),
            }
        }
        if label.is_empty() || str::from_utf8(&label).is_err() {
            self.at = start;
            return Err(self.invalid("a quoted label must be UTF-8, and not empty"));
        }
        self.at += 1;
        Ok(label)
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn invalid(&self, cause: &str) -> Error {
        let (text, at) = (String::from_utf8_lossy(self.text), self.at);
        error!(InvalidInput, "the visibility {text:?} is invalid at byte {at}: {cause}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(expression: &str) -> Result<bool> {
        let held = ["ops", "eu-west/1", "r&d", r#"a"\b"#, "équipe"];
        evaluate(expression.as_bytes(), &|label| held.iter().any(|held| held.as_bytes() == label))
    }

    #[test]
    fn an_expression_is_true_when_the_labels_held_satisfy_it() {
        let visible = ["", "ops", "hr|ops|x", "(hr|ops)&eu-west/1", r#""r&d"&"a\"\\b"&"équipe""#];
        let hidden = ["hr", "OPS", "ops&eu-west/1&hr", "(ops&hr)|x", "r&d", r#""ops ""#];
        visible.iter().for_each(|text| assert_eq!(check(text), Ok(true), "{text}"));
        hidden.iter().for_each(|text| assert_eq!(check(text), Ok(false), "{text}"));
    }

    #[test]
    fn an_error_gives_the_position_even_where_the_result_is_already_known() {
        let cases = [
            ("ops|", 4),
            ("ops|hr&x", 6),
            ("ops hr", 3),
            ("ops|()", 5),
            ("(ops", 4),
            ("ops)", 3),
            ("!hr", 0),
            ("équipe", 0),
            (r#"ops|"""#, 4),
            (r#""ops"#, 4),
            (r#""a\n""#, 3),
            (r#""a\"#, 3),
        ];
        for (text, at) in cases {
            let error = check(text).unwrap_err().to_string();
            assert!(error.contains(&format!("at byte {at}:")), "{error}");
        }
        assert!(validate(b"\"\xff\"").is_err());
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |depth| format!("{}ops{}", "(".repeat(depth), ")".repeat(depth));
        assert_eq!(check(&nested(MAX_VISIBILITY_DEPTH)), Ok(true));
        assert!(check(&nested(MAX_VISIBILITY_DEPTH + 1)).unwrap_err().to_string().contains("nest"));
    }
}
