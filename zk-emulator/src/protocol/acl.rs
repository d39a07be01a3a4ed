//! Access control: who a client is, and what a node's list lets it do.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

/// The most bytes of ids that a connection may hold.
const MAX_ID_BYTES: usize = 1 << 20;

/// A set of permissions, as ZooKeeper's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Permissions(pub(crate) i32);

impl Permissions {
    pub(crate) const READ: Self = Self(1);
    pub(crate) const WRITE: Self = Self(2);
    pub(crate) const CREATE: Self = Self(4);
    pub(crate) const DELETE: Self = Self(8);
    pub(crate) const ADMIN: Self = Self(16);
    pub(crate) const READ_OR_ADMIN: Self = Self(Self::READ.0 | Self::ADMIN.0);
    const ALL: Self = Self(31);
}

/// All that one connection has shown itself to be.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    address: IpAddr,
    /// Each is `user:hash`.
    digests: BTreeSet<String>,
}

impl Caller {
    /// An in-process client, or the server itself.
    pub(crate) const LOCAL: Self = Self::at(IpAddr::V4(Ipv4Addr::LOCALHOST));

    pub(crate) const fn at(address: IpAddr) -> Self {
        Self { address: address.to_canonical(), digests: BTreeSet::new() }
    }

    /// Refuses an unknown scheme and a null digest. A wrong password passes, and matches no list.
    pub(crate) fn authenticate(&mut self, scheme: &str, credentials: Option<&[u8]>) -> bool {
        match scheme {
            "ip" => true,
            "digest" if self.digests.iter().map(String::len).sum::<usize>() < MAX_ID_BYTES => {
                let Some(credentials) = credentials else { return false };
                let credentials = String::from_utf8_lossy(credentials);
                let hash = sha1_smol::Sha1::from(credentials.as_bytes()).digest().bytes();
                let (user, hash) = (user_of(&credentials), BASE64_STANDARD.encode(hash));
                self.digests.insert(format!("{user}:{hash}"));
                true
            }
            _ => false,
        }
    }

    /// Each identity's scheme and user, without password hashes.
    pub(crate) fn identities(&self) -> Vec<(&'static str, String)> {
        let digests = self.digests.iter().map(|id| ("digest", user_of(id).to_owned()));
        [("ip", self.address.to_string())].into_iter().chain(digests).collect()
    }
}

/// One line of an access control list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Grant {
    pub(crate) permissions: Permissions,
    pub(crate) scheme: String,
    pub(crate) id: String,
}

impl Grant {
    pub(crate) fn to_anyone(permissions: Permissions) -> Self {
        Self { permissions, scheme: "world".into(), id: "anyone".into() }
    }

    fn is_valid(&self) -> bool {
        match self.scheme.as_str() {
            "world" => self.id == "anyone",
            // ZooKeeper counts the parts with Java's `split`, which drops empty ones at the end.
            "digest" => self.id.trim_end_matches(':').split(':').count() == 2,
            "ip" => Network::parse(&self.id).is_some(),
            _ => false,
        }
    }

    fn names(&self, caller: &Caller) -> bool {
        match self.scheme.as_str() {
            "world" => true,
            "digest" => caller.digests.contains(&self.id),
            "ip" => Network::parse(&self.id).is_some_and(|net| net.contains(caller.address)),
            _ => false,
        }
    }
}

/// An access control list. Nearly all are open, and those take no memory.
#[derive(Clone, Debug, Default)]
pub(crate) enum Acl {
    #[default]
    Open,
    Listed(Arc<[Grant]>),
}

impl Acl {
    pub(crate) fn new(grants: Vec<Grant>) -> Self {
        match &grants[..] {
            [Grant { permissions: Permissions::ALL, scheme, id }]
                if scheme == "world" && id == "anyone" =>
            {
                Self::Open
            }
            _ => Self::Listed(grants.into()),
        }
    }

    pub(crate) fn grants(&self) -> Arc<[Grant]> {
        match self {
            Self::Open => [Grant::to_anyone(Permissions::ALL)].into(),
            Self::Listed(grants) => grants.clone(),
        }
    }

    /// Whether `caller` has any of `wanted`.
    pub(crate) fn allows(&self, caller: &Caller, wanted: Permissions) -> bool {
        let Self::Listed(grants) = self else { return true };
        grants.iter().any(|grant| grant.permissions.0 & wanted.0 != 0 && grant.names(caller))
    }

    /// The list as a node stores it: without repeats, and with the scheme `auth` replaced by each of
    /// the caller's digests. None if it is invalid, or if those need more bytes than are left in `room`.
    pub(crate) fn resolve(&self, caller: &Caller, room: &mut usize) -> Option<Self> {
        let Self::Listed(grants) = self else { return Some(Self::Open) };
        let (mut seen, mut resolved) = (BTreeSet::new(), Vec::new());
        for grant in grants.iter().filter(|grant| seen.insert(*grant)) {
            if grant.scheme == "auth" && !caller.digests.is_empty() {
                for id in caller.digests.iter().cloned() {
                    *room = room.checked_sub(id.len())?;
                    resolved.push(Grant { scheme: "digest".into(), id, ..*grant });
                }
            } else {
                resolved.push(grant.is_valid().then(|| grant.clone())?);
            }
        }
        (!resolved.is_empty()).then(|| Self::new(resolved))
    }

    /// The list as those see it who may read but not administer the node: without password hashes.
    pub(crate) fn redacted(&self) -> Self {
        let mut grants = self.grants().to_vec();
        for grant in grants.iter_mut().filter(|grant| grant.scheme == "digest") {
            grant.id = format!("{}:x", user_of(&grant.id));
        }
        Self::new(grants)
    }
}

fn user_of(id: &str) -> &str {
    id.split_once(':').map_or(id, |(user, _)| user)
}

/// `address` or `address/bits`. ZooKeeper 3.8 knows only IPv4 here.
struct Network {
    address: u32,
    bits: u32,
}

impl Network {
    fn parse(id: &str) -> Option<Self> {
        let (address, bits) = id.split_once('/').unwrap_or((id, "32"));
        // Unlike `Ipv4Addr`, ZooKeeper takes leading zeros.
        let octets: Option<Vec<u8>> = address.split('.').map(|octet| octet.parse().ok()).collect();
        let address = u32::from_be_bytes(octets?.try_into().ok()?);
        Some(Self { address, bits: bits.parse().ok().filter(|bits| *bits <= 32)? })
    }

    fn contains(&self, address: IpAddr) -> bool {
        let IpAddr::V4(address) = address else { return false };
        (address.to_bits() ^ self.address).leading_zeros() >= self.bits
    }
}
