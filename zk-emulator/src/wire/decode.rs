//! Turns a client's frames into requests. Like ZooKeeper, it ignores bytes after the last field.

use std::time::Duration;

use bytes::Bytes;

use super::jute::{Decoded, Malformed, Reader};
use super::opcode;
use crate::protocol::acl::{Acl, Grant, Permissions};
use crate::protocol::{Action, KnownWatches, Read, Request, WatchKind, WatchMode};
use crate::{CreateMode, ErrorKind, Op, SessionId};

/// The first frame of a connection.
#[derive(Debug)]
pub(super) struct Hello {
    pub(super) last_zxid: i64,
    pub(super) timeout: Duration,
    /// The session to resume, if any.
    pub(super) session: Option<SessionId>,
    pub(super) password: Bytes,
    /// Clients since ZooKeeper 3.4 send this flag, and expect one back.
    pub(super) has_read_only_flag: bool,
}

pub(super) fn hello(frame: &[u8]) -> Decoded<Hello> {
    let mut reader = Reader(frame);
    let _protocol_version = reader.int()?;
    Ok(Hello {
        last_zxid: reader.long()?,
        timeout: Duration::from_millis(reader.int()?.try_into().unwrap_or(0)),
        session: Some(SessionId(reader.long()?)).filter(|id| id.0 != 0),
        password: reader.buffer()?.unwrap_or_default(),
        has_read_only_flag: reader.bool().is_ok(),
    })
}

/// Any later frame.
#[derive(Debug)]
pub(super) enum Call {
    Request(Request),
    /// A well-formed request that is answered with this error.
    Refused(ErrorKind),
    /// A step of a SASL login.
    Sasl,
    /// ZooKeeper answers that as unimplemented, and hangs up.
    UnknownOpcode,
}

/// Returns the client's number for the call, and the call.
pub(super) fn call(frame: &[u8]) -> Decoded<(i32, Call)> {
    let mut reader = Reader(frame);
    let (xid, code) = (reader.int()?, reader.int()?);
    Ok((xid, body(code, &mut reader)?))
}

fn body(code: i32, reader: &mut Reader<'_>) -> Decoded<Call> {
    const NO_SUCH_VALUE: Decoded<Call> = Ok(Call::Refused(ErrorKind::MarshallingError));
    let request = match code {
        opcode::CREATE
        | opcode::CREATE2
        | opcode::CREATE_CONTAINER
        | opcode::CREATE_TTL
        | opcode::DELETE
        | opcode::SET_DATA => Request::Write(op(code, reader)?),
        opcode::SET_ACL => {
            let path = reader.string()?;
            let action = Action::SetAcl { acl: acl(reader)?, version: version(reader)? };
            Request::Write(Op { path, action })
        }
        opcode::MULTI => Request::Multi(parts(reader, op)?),
        opcode::MULTI_READ => Request::MultiRead(parts(reader, read_part)?),
        opcode::EXISTS => watching(Read::Stat, reader)?,
        opcode::GET_DATA => watching(Read::Data, reader)?,
        opcode::GET_CHILDREN => watching(Read::Children, reader)?,
        opcode::GET_CHILDREN2 => watching(Read::ChildrenAndStat, reader)?,
        opcode::GET_ACL => Request::Read { what: Read::Acl, path: reader.string()?, watch: false },
        opcode::GET_ALL_CHILDREN_NUMBER => {
            Request::Read { what: Read::Descendants, path: reader.string()?, watch: false }
        }
        opcode::GET_EPHEMERALS => Request::GetEphemerals { prefix: reader.string()? },
        opcode::SYNC => Request::Sync { path: reader.string()? },
        opcode::ADD_WATCH => match (reader.string()?, reader.int()?) {
            (path, 0) => Request::AddWatch { path, mode: WatchMode::Persistent },
            (path, 1) => Request::AddWatch { path, mode: WatchMode::Recursive },
            _ => return NO_SUCH_VALUE,
        },
        opcode::CHECK_WATCHES | opcode::REMOVE_WATCHES => {
            let path = reader.string()?;
            let kinds: &[WatchKind] = match reader.int()? {
                1 => &[WatchKind::Children],
                2 => &[WatchKind::Data],
                3 => WatchKind::BOTH,
                _ => return NO_SUCH_VALUE,
            };
            match code {
                opcode::CHECK_WATCHES => Request::CheckWatches { path, kinds },
                _ => Request::RemoveWatches { path, kinds },
            }
        }
        opcode::SET_WATCHES | opcode::SET_WATCHES2 => {
            Request::SetWatches(Box::new(known_watches(code, reader)?))
        }
        opcode::AUTH => {
            let (_type, scheme) = (reader.int()?, reader.string()?);
            Request::Auth { scheme, credentials: reader.buffer()? }
        }
        opcode::WHO_AM_I => Request::WhoAmI,
        opcode::PING => Request::Ping,
        opcode::CLOSE => Request::Close,
        opcode::SASL => return Ok(Call::Sasl),
        opcode::RECONFIG => return Ok(Call::Refused(ErrorKind::Unimplemented)),
        // That includes a check outside a multi.
        _ => return Ok(Call::UnknownOpcode),
    };
    Ok(Call::Request(request))
}

/// The parts of a multi, each with a header of its own.
fn parts<T>(
    reader: &mut Reader<'_>,
    part: fn(i32, &mut Reader<'_>) -> Decoded<T>,
) -> Decoded<Vec<T>> {
    let mut parts = Vec::new();
    loop {
        let (code, is_end, _error) = (reader.int()?, reader.bool()?, reader.int()?);
        if is_end {
            return Ok(parts);
        }
        parts.push(part(code, reader)?);
    }
}

fn op(code: i32, reader: &mut Reader<'_>) -> Decoded<Op> {
    let path = reader.string()?;
    let action = match code {
        opcode::CREATE | opcode::CREATE2 | opcode::CREATE_CONTAINER | opcode::CREATE_TTL => {
            let (data, acl, mode) = (reader.buffer()?, acl(reader)?, create_mode(code, reader)?);
            let with_stat = code != opcode::CREATE;
            Action::Create { data, acl, mode, with_stat }
        }
        opcode::DELETE => Action::Delete { version: version(reader)? },
        opcode::SET_DATA => Action::SetData { data: reader.buffer()?, version: version(reader)? },
        opcode::CHECK => Action::Check { version: version(reader)? },
        _ => return Err(Malformed("a multi holds something other than a write or a check")),
    };
    Ok(Op { path, action })
}

fn create_mode(code: i32, reader: &mut Reader<'_>) -> Decoded<Option<CreateMode>> {
    let flags = reader.int()?;
    let ttl = if code == opcode::CREATE_TTL { u64::try_from(reader.long()?).ok() } else { None };
    Ok(match (flags, ttl.map(Duration::from_millis)) {
        (0, None) => Some(CreateMode::Persistent),
        (1, None) => Some(CreateMode::Ephemeral),
        (2, None) => Some(CreateMode::PersistentSequential),
        (3, None) => Some(CreateMode::EphemeralSequential),
        (4, None) => Some(CreateMode::Container),
        (5, Some(ttl)) => Some(CreateMode::PersistentWithTtl(ttl)),
        (6, Some(ttl)) => Some(CreateMode::PersistentSequentialWithTtl(ttl)),
        _ => None,
    })
}

fn read_part(code: i32, reader: &mut Reader<'_>) -> Decoded<(Read, String)> {
    let what = match code {
        opcode::GET_DATA => Read::Data,
        opcode::GET_CHILDREN => Read::Children,
        _ => return Err(Malformed("a multi-read holds something other than a read")),
    };
    let (path, _ignored_watch) = (reader.string()?, reader.bool()?);
    Ok((what, path))
}

fn watching(what: Read, reader: &mut Reader<'_>) -> Decoded<Request> {
    Ok(Request::Read { what, path: reader.string()?, watch: reader.bool()? })
}

fn version(reader: &mut Reader<'_>) -> Decoded<Option<i32>> {
    Ok(Some(reader.int()?).filter(|version| *version != -1))
}

fn acl(reader: &mut Reader<'_>) -> Decoded<Acl> {
    let grants = reader.list(|reader| {
        let permissions = Permissions(reader.int()?);
        Ok(Grant { permissions, scheme: reader.string()?, id: reader.string()? })
    });
    grants.map(Acl::new)
}

fn known_watches(code: i32, reader: &mut Reader<'_>) -> Decoded<KnownWatches> {
    let zxid = reader.long()?;
    let mut paths = || reader.list(Reader::string);
    let mut known = KnownWatches {
        zxid,
        data: paths()?,
        absent: paths()?,
        children: paths()?,
        ..KnownWatches::default()
    };
    if code == opcode::SET_WATCHES2 {
        (known.persistent, known.recursive) = (paths()?, paths()?);
    }
    Ok(known)
}
