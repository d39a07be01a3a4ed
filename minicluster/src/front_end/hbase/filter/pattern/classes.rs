//! Rewrites the parts of a Java pattern that match one character.

use super::reader::{CASE_INSENSITIVE, Reader, UNICODE_CASE, UNICODE_CHARACTER_CLASS, escape};
use super::{Result, invalid, unsupported};

const MAX_DEPTH: usize = 32;

/// The crate may go through every code point for each, before its size limit applies.
const MAX_UNICODE_CLASSES: usize = 32;

/// Java's names for the classes that are `[:name:]` to the crate. They hold only ASCII.
const POSIX: [&str; 13] = [
    "ASCII", "Alnum", "Alpha", "Blank", "Cntrl", "Digit", "Graph", "Lower", "Print", "Punct",
    "Space", "Upper", "XDigit",
];

impl Reader<'_> {
    pub fn literal(&self, c: char) -> String {
        self.fold_unicode(format!("[{}]", self.range(c, c)))
    }

    /// The class whose `[` has just been read.
    pub fn class(&mut self) -> Result<String> {
        let class = self.bracketed(1)?;
        Ok(self.fold_unicode(class))
    }

    /// The class that a backslash, `letter` and perhaps what follows stand for, if they are one.
    pub fn escaped_class(&mut self, letter: char) -> Result<Option<String>> {
        let members = match letter.to_ascii_lowercase() {
            short @ ('d' | 's' | 'w') if self.has(UNICODE_CHARACTER_CLASS) => format!(r"\{short}"),
            'd' => "0-9".into(),
            's' => "[:space:]".into(),
            'w' => "[:word:]".into(),
            'h' => r"\x20\t\xA0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000".into(),
            'v' => r"\n-\r\x85\u2028\u2029".into(),
            'p' => self.property()?,
            _ => return Ok(None),
        };
        Ok(Some(format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })))
    }

    fn property(&mut self) -> Result<String> {
        let is_braced = self.eat("{");
        let name = self.take_while(if is_braced { usize::MAX } else { 1 }, |c| c != '}');
        if name.is_empty() || is_braced && !self.eat("}") {
            return Err(invalid(r"a malformed `\p`"));
        }
        let is_posix = POSIX.contains(&name) && !self.has(UNICODE_CHARACTER_CLASS);
        let category = name.strip_prefix("Is").or(name.strip_prefix("gc=")).unwrap_or(name);
        let ignores_case = self.has(CASE_INSENSITIVE);
        let members = match category {
            "Lower" | "Upper" if is_posix && ignores_case => "[:alpha:]".into(),
            _ if is_posix => format!("[:{}:]", name.to_ascii_lowercase()),
            "Ll" | "Lt" | "Lu" if ignores_case => r"\p{gc=LC}".into(),
            _ if is_category(category) => format!(r"\p{{gc={category}}}"),
            _ => return Err(unsupported(format!(r"`\p{{{name}}}`"))),
        };
        if !is_posix {
            self.count_unicode_class()?;
        }
        Ok(members)
    }

    fn count_unicode_class(&mut self) -> Result<()> {
        self.unicode_classes += 1;
        if self.unicode_classes > MAX_UNICODE_CLASSES {
            return Err(unsupported(format!("more than {MAX_UNICODE_CLASSES} Unicode classes")));
        }
        Ok(())
    }

    fn bracketed(&mut self, depth: usize) -> Result<String> {
        if depth > MAX_DEPTH {
            return Err(unsupported(format!("classes nested more than {MAX_DEPTH} deep")));
        }
        if self.folds_unicode() {
            self.count_unicode_class()?;
        }
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let start = class.len();
        loop {
            let is_first = class.len() == start;
            let member = match self.next().ok_or_else(|| invalid("an unclosed `[`"))? {
                ']' if !is_first => return Ok(class + "]"),
                '[' => self.bracketed(depth + 1)?,
                '&' if self.eat("&") => {
                    if is_first || matches!(self.peek(), Some(']' | '&')) {
                        return Err(unsupported("`&&` without a class on each side"));
                    }
                    "&&".into()
                }
                // In a range, and only there, it is the vertical tab alone.
                '\\' if self.rest.starts_with("v-") => {
                    self.next();
                    self.range_from('\x0B')?
                }
                '\\' => {
                    let letter = self.next_verbatim().ok_or_else(|| invalid("an unclosed `[`"))?;
                    match self.escaped_class(letter)? {
                        Some(class) => class,
                        None => self.escaped_char(letter).and_then(|c| self.range_from(c))?,
                    }
                }
                c => self.range_from(c)?,
            };
            class += &member;
        }
    }

    /// The member of a class that starts with `first`: a range, or else that character.
    fn range_from(&mut self, first: char) -> Result<String> {
        if self.peek() != Some('-') || self.rest[1..].starts_with(['[', ']']) {
            return Ok(self.range(first, first));
        }
        self.next();
        let last = match self.next() {
            Some('\\') => {
                self.next_verbatim().map(|letter| self.escaped_char(letter)).transpose()?
            }
            other => other,
        };
        let last =
            last.filter(|&last| first <= last).ok_or_else(|| invalid("a malformed range"))?;
        Ok(self.range(first, last))
    }

    /// By default Java ignores the case only of ASCII letters, which the crate has no flag for.
    fn range(&self, first: char, last: char) -> String {
        let mut members = format!("{}-{}", escape(first), escape(last));
        if self.has(CASE_INSENSITIVE) {
            let letters = (first..=last.min('z')).filter(char::is_ascii_alphabetic);
            members.extend(letters.map(|letter| char::from(letter as u8 ^ 0x20)));
        }
        members
    }

    fn folds_unicode(&self) -> bool {
        self.has(CASE_INSENSITIVE) && self.has(UNICODE_CASE)
    }

    fn fold_unicode(&self, class: String) -> String {
        if self.folds_unicode() { format!("(?i:{class})") } else { class }
    }
}

/// Whether `name` has the form of a general category, like `L` or `Nd`.
fn is_category(name: &str) -> bool {
    matches!(name.as_bytes(), [b'A'..=b'Z'] | [b'A'..=b'Z', b'a'..=b'z'])
}
