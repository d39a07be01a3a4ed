//! HBase's filter language, in which its shell and its Thrift gateway take a filter.
//!
//! ```text
//! any     = all { "OR" all }
//! all     = operand { "AND" operand }
//! operand = "SKIP" operand | "WHILE" operand | "(" any ")" | NAME "(" { argument } ")"
//! ```
//!
//! A text that passes here has to pass on HBase, so this parser has the quirks of that one. An operator needs a space or
//! a parenthesis on each side, commas are as good as spaces, and parentheses that are still open at the end are
//! forgiven. The quirk that people meet is in [`Parser::close_group`].

mod calls;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use self::calls::{Argument, Call};
use crate::error::{Error, Result, error};
use crate::filter::{Filter, object};
use crate::wire::filter::Wrapping;

/// The parser is recursive, so this bounds its stack.
const MAX_DEPTH: usize = 100;

impl Filter {
    /// Parses HBase's filter language. An error names the position of the mistake, counted in bytes from one.
    ///
    /// `SKIP` and `WHILE` bind most tightly, then `AND`, then `OR`. Within quotes, two quotes stand for one. Operators
    /// and parentheses may be nested 100 deep.
    ///
    /// ```
    /// use minicluster_hbase_client::Filter;
    ///
    /// assert!(Filter::parse("SingleColumnValueFilter('f', 'q', =, 'binary:x') AND PrefixFilter('a')").is_ok());
    ///
    /// let error = Filter::parse("PageFilter(10) AND PrefixFilter(a)").unwrap_err();
    /// assert_eq!(error.to_string(), "bad filter at position 33: expected a prefix in single quotes");
    /// ```
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self> {
        let mut parser = Parser { text: text.as_ref(), at: 0 };
        let filter = parser.any(0)?.filter;
        match parser.peek() {
            None => Ok(filter),
            Some(b')') => Err(mistake(parser.at, "this parenthesis closes nothing")),
            Some(_) => Err(parser.missing_operator()),
        }
    }
}

fn mistake(at: usize, cause: impl Display) -> Error {
    error!(InvalidInput, "bad filter at position {}: {cause}", at + 1)
}

struct Parsed {
    filter: Filter,
    /// How many operators, outside any parentheses, have an operand that reaches to the end of its text.
    open_operators: usize,
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Parser<'a> {
    fn any(&mut self, depth: usize) -> Result<Parsed> {
        self.chain("OR", Filter::any, |parser| parser.all(depth))
    }

    fn all(&mut self, depth: usize) -> Result<Parsed> {
        self.chain("AND", Filter::all, |parser| parser.operand(depth))
    }

    /// One or more members, with `operator` between them.
    fn chain(
        &mut self,
        operator: &str,
        join: fn(Vec<Filter>) -> Filter,
        member: impl Fn(&mut Self) -> Result<Parsed>,
    ) -> Result<Parsed> {
        let (mut filters, mut last) = (Vec::new(), member(self)?);
        while self.take_operator(operator) {
            filters.push(std::mem::replace(&mut last, member(self)?).filter);
        }
        if filters.is_empty() {
            return Ok(last);
        }
        filters.push(last.filter);
        Ok(Parsed { filter: join(filters), open_operators: last.open_operators + 1 })
    }

    fn operand(&mut self, depth: usize) -> Result<Parsed> {
        if depth > MAX_DEPTH {
            return Err(mistake(self.at, format_args!("it is nested more than {MAX_DEPTH} deep")));
        }
        for (operator, class) in [("SKIP", "SkipFilter"), ("WHILE", "WhileMatchFilter")] {
            if self.take_operator(operator) {
                let Parsed { filter: Filter(filter), open_operators } = self.operand(depth + 1)?;
                let filter = Filter(object(class, &Wrapping { filter }));
                return Ok(Parsed { filter, open_operators: open_operators + 1 });
            }
        }
        let filter = if self.peek() == Some(b'(') {
            self.at += 1;
            let inside = self.any(depth + 1)?;
            self.close_group(inside)?
        } else {
            self.call()?.into_filter()?
        };
        Ok(Parsed { filter, open_operators: 0 })
    }

    /// At a closing parenthesis, HBase's parser completes one operator and loses the one before it. So it takes
    /// `(a AND b OR c)` and refuses `(a OR b AND c)`.
    fn close_group(&mut self, inside: Parsed) -> Result<Filter> {
        match self.peek() {
            None => {}
            Some(b')') if inside.open_operators <= 1 => self.at += 1,
            Some(b')') => {
                let cause = "HBase cannot end two operators at one parenthesis; put parentheses \
                    around the inner one too, as in (a OR (b AND c))";
                return Err(mistake(self.at, cause));
            }
            Some(_) => return Err(self.missing_operator()),
        }
        Ok(inside.filter)
    }

    fn call(&mut self) -> Result<Call<'a>> {
        let (at, name) = (self.at, self.take_while(|byte| byte.is_ascii_alphanumeric()));
        if name.is_empty() {
            return Err(mistake(at, "expected the name of a filter"));
        }
        let build = calls::find(name).map_err(|cause| mistake(at, cause))?;
        self.take_while(|byte| byte == b' ');
        if !self.take(b'(') {
            return Err(mistake(self.at, "expected the filter's arguments in parentheses"));
        }
        let mut arguments = Vec::new();
        loop {
            self.take_while(|byte| b" ,".contains(&byte));
            let at = self.at;
            arguments.push(match self.text.get(at) {
                None => return Err(mistake(at, "expected a parenthesis after the arguments")),
                Some(b')') => break,
                Some(b'\'') => (at, Argument::Quoted(self.quoted()?)),
                Some(_) => (at, Argument::Bare(self.take_while(|byte| !b" ,)".contains(&byte)))),
            });
        }
        self.at += 1;
        Ok(Call::new(build, arguments, self.at - 1))
    }

    fn quoted(&mut self) -> Result<Vec<u8>> {
        let (start, mut parts) = (self.at, Vec::new());
        while self.take(b'\'') {
            parts.push(self.take_while(|byte| byte != b'\''));
            if !self.take(b'\'') {
                return Err(mistake(start, "this quote is never closed"));
            }
        }
        // HBase takes whatever comes next for a separator.
        self.at += usize::from(self.text.get(self.at).is_some_and(|byte| *byte != b')'));
        Ok(parts.join(&b'\''))
    }

    fn take_operator(&mut self, operator: &str) -> bool {
        self.peek();
        let (before, rest) = self.text.split_at(self.at);
        let is_there = before.last().is_none_or(|byte| b" ()".contains(byte))
            && matches!(rest.strip_prefix(operator.as_bytes()), Some([b' ' | b'(', ..]));
        self.at += if is_there { operator.len() } else { 0 };
        is_there
    }

    fn missing_operator(&self) -> Error {
        mistake(self.at, "expected AND or OR, in capitals, and then a space and a filter")
    }

    /// Skips spaces and tabs, and returns the byte after them.
    fn peek(&mut self) -> Option<u8> {
        self.take_while(|byte| b" \t".contains(&byte));
        self.text.get(self.at).copied()
    }

    fn take(&mut self, byte: u8) -> bool {
        let is_there = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_there);
        is_there
    }

    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let len = rest.iter().take_while(|byte| belongs(**byte)).count();
        self.at += len;
        &rest[..len]
    }
}
