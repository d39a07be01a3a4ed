//! Writes CSV and TSV, whose last column says if the line is [percent-encoded](super::percent).

use std::io::{self, Write};

use csv::QuoteStyle;

use super::header::DELIMITERS;
use super::{Format, percent};

pub(super) struct Writer<W: Write> {
    csv: csv::Writer<W>,
    format: Format,
}

/// Whether a line with this field has to be encoded.
pub(super) fn needs_encoding(format: Format, field: &[u8]) -> bool {
    // In TSV each record is one line, and each tab a delimiter, as `cut` and `awk` expect.
    percent::is_needed(field, if format == Format::Tsv { &[] } else { &['\t', '\n'] })
}

impl<W: Write> Writer<W> {
    pub(super) fn start(mut out: W, format: Format, names: &[&str]) -> io::Result<Self> {
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(if format == Format::Tsv { b'\t' } else { b',' });
        // An import takes whichever delimiter it finds in the header outside quotes.
        let is_misleading = names.concat().bytes().any(|byte| DELIMITERS.contains(&byte));
        let quotes = if is_misleading { QuoteStyle::Always } else { QuoteStyle::Necessary };
        let mut header = Vec::new();
        builder.quote_style(quotes).from_writer(&mut header).write_record(names)?;
        out.write_all(&header)?;
        Ok(Self { csv: builder.quote_style(QuoteStyle::Necessary).from_writer(out), format })
    }

    /// Writes `fields`, encoded if any needs it, and then the name of the encoding.
    pub(super) fn line_with_encoding(&mut self, fields: &[&[u8]]) -> io::Result<()> {
        if !fields.iter().any(|field| needs_encoding(self.format, field)) {
            return self.line(fields.iter().copied().chain([&b""[..]]));
        }
        self.line(fields.iter().map(|field| percent::encode(field)).chain([percent::NAME.into()]))
    }

    pub(super) fn line(
        &mut self,
        fields: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> io::Result<()> {
        self.csv.write_record(fields).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.csv.flush()
    }
}
