//! What HBase calls tables, regions and servers. Clients and servers compute the same names, so every byte counts.

use std::fmt;

use bytes::Bytes;

use super::cells::MAX_FAMILY_BYTES;
use super::pb::region_specifier::Kind;
use super::pb::{RegionInfo, RegionSpecifier, ServerName, TableName};

pub const DEFAULT_NAMESPACE: &str = "default";
pub const META: &str = "hbase:meta";

/// HBase makes a directory of a family's name.
pub fn is_legal_family(name: &[u8]) -> bool {
    (1..=MAX_FAMILY_BYTES).contains(&name.len())
        && !name.iter().any(|byte| byte.is_ascii_control() || br":/\".contains(byte))
        && !name.starts_with(b".")
        && name != b"recovered.edits"
}

impl TableName {
    pub fn new(name: &str) -> Self {
        let (namespace, qualifier) = name.split_once(':').unwrap_or((DEFAULT_NAMESPACE, name));
        Self { namespace: namespace.into(), qualifier: qualifier.into() }
    }

    /// Says why HBase has no table of this name, if it cannot have one.
    pub fn check(name: &str) -> Result<(), String> {
        let Self { namespace, qualifier } = Self::new(name);
        let is_letter = |it: char| it == '_' || it.is_alphanumeric() && it.len_utf16() == 1;
        let is_legal = namespace.chars().all(is_letter)
            && qualifier.starts_with(is_letter)
            && qualifier.chars().all(|it| is_letter(it) || ".-".contains(it));
        is_legal.then_some(()).ok_or_else(|| {
            format!("{name:?} is not a table name: use letters, digits and '_', and after the first also '.' and '-'")
        })
    }

    /// With its namespace, even if that is the default one.
    pub fn with_namespace(&self) -> String {
        format!("{}:{}", self.namespace, self.qualifier)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace[..] {
            "" | DEFAULT_NAMESPACE => f.write_str(&self.qualifier),
            namespace => write!(f, "{namespace}:{}", self.qualifier),
        }
    }
}

impl RegionInfo {
    /// `table,start,id`.
    fn key(&self) -> Vec<u8> {
        let (table, id) = (self.table.to_string(), self.id.to_string());
        [table.as_bytes(), &self.start, id.as_bytes()].join(&b',')
    }

    fn is_meta(&self) -> bool {
        self.table.to_string() == META
    }

    pub fn encoded_name(&self) -> String {
        // Meta's dates from before names had an MD5 in them.
        if self.is_meta() { "1588230740".into() } else { format!("{:x}", md5::compute(self.key())) }
    }

    pub fn name(&self) -> Bytes {
        let suffix =
            if self.is_meta() { String::new() } else { format!(".{}.", self.encoded_name()) };
        [self.key(), suffix.into_bytes()].concat().into()
    }

    pub fn specifier(&self) -> RegionSpecifier {
        RegionSpecifier { kind: Kind::Name.into(), value: self.name() }
    }

    /// Clients are careless about which kind of name they say that they send.
    pub fn is(&self, named: &RegionSpecifier) -> bool {
        named.value == self.encoded_name() || named.value == self.name()
    }
}

impl fmt::Display for RegionSpecifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.escape_ascii().fmt(f)
    }
}

impl ServerName {
    /// `host:port`, with brackets around an IPv6 address.
    pub fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (host, (port, start_code)) =
            name.split_once(',').and_then(|(host, rest)| Some((host, rest.split_once(',')?)))?;
        Some(Self {
            host: host.into(),
            port: port.parse().ok()?,
            start_code: start_code.parse().ok()?,
        })
    }
}

impl fmt::Display for ServerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{}", self.host, self.port, self.start_code)
    }
}
