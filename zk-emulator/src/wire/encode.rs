//! Turns replies and events into frames.

use std::cmp::Ordering;
use std::time::Duration;

use super::decode::Hello;
use super::jute::Writer;
use super::opcode;
use crate::protocol::{Action, Request, Response};
use crate::{ErrorKind, EventKind, Op, OpResult, Result, SessionId, Stat, WatchEvent};

const OK: i32 = 0;
/// The error of the operations that follow a multi's failed one.
const RUNTIME_INCONSISTENCY: i32 = -2;

pub(super) type Password = [u8; 16];

/// Answers a [`Hello`]. Without a session, it tells the client that its own has expired.
pub(super) fn welcome(
    out: &mut Vec<u8>,
    hello: &Hello,
    session: Option<(SessionId, Duration, Password)>,
) {
    let (id, timeout, password) = session.unwrap_or((SessionId(0), Duration::ZERO, [0; 16]));
    Writer::frame(out, |writer| {
        writer.int(0).int(timeout.as_millis() as i32).long(id.0).buffer(Some(&password));
        if hello.has_read_only_flag {
            writer.bool(false);
        }
    });
}

pub(super) fn event(out: &mut Vec<u8>, event: &WatchEvent) {
    const SYNC_CONNECTED: i32 = 3;
    let kind = match event.kind {
        EventKind::Created => 1,
        EventKind::Deleted => 2,
        EventKind::DataChanged => 3,
        EventKind::ChildrenChanged => 4,
    };
    Writer::frame(out, |writer| {
        writer.int(-1).long(-1).int(OK).int(kind).int(SYNC_CONNECTED).string(&event.path);
    });
}

pub(super) fn refusal(out: &mut Vec<u8>, xid: i32, zxid: i64, error: ErrorKind) {
    Writer::frame(out, |writer| _ = writer.int(xid).long(zxid).int(error as i32));
}

/// What a ZooKeeper without SASL answers: no error, and no token. The Java client then reports `AuthFailed`.
pub(super) fn no_sasl(out: &mut Vec<u8>, xid: i32) {
    const NULL: i32 = -1;
    Writer::frame(out, |writer| _ = writer.int(xid).long(0).int(OK).int(NULL));
}

pub(super) fn reply(
    out: &mut Vec<u8>,
    xid: i32,
    zxid: i64,
    request: &Request,
    result: &Result<Response>,
) {
    let (xid, zxid) = match request {
        Request::Ping => (-2, zxid),
        Request::Auth { .. } => (xid, 0),
        _ => (xid, zxid),
    };
    match result {
        Ok(Response::Stat(None)) => refusal(out, xid, zxid, ErrorKind::NoNode),
        Ok(response) => {
            Writer::frame(out, |writer| body(writer.int(xid).long(zxid).int(OK), request, response))
        }
        Err(error) => match error.failed_op() {
            None => refusal(out, xid, zxid, error.kind()),
            // A multi that fails is answered as a success, whose every result is an error.
            Some(failed) => Writer::frame(out, |writer| {
                writer.int(xid).long(zxid).int(OK);
                for index in 0..request.ops().len() {
                    failed_part(
                        writer,
                        match index.cmp(&failed) {
                            Ordering::Less => OK,
                            Ordering::Equal => error.kind() as i32,
                            Ordering::Greater => RUNTIME_INCONSISTENCY,
                        },
                    );
                }
                end_parts(writer);
            }),
        },
    }
}

fn body(writer: &mut Writer<'_>, request: &Request, response: &Response) {
    match response {
        Response::Written(result) => {
            request.ops().iter().for_each(|op| written(writer, op, result))
        }
        Response::Multi(results) => {
            for (op, result) in request.ops().iter().zip(results) {
                let code = match result {
                    OpResult::Created { .. } if wants_stat(op) => opcode::CREATE2,
                    OpResult::Created { .. } => opcode::CREATE,
                    OpResult::Deleted => opcode::DELETE,
                    OpResult::Updated { .. } => opcode::SET_DATA,
                    OpResult::Checked => opcode::CHECK,
                };
                written(writer.int(code).bool(false).int(OK), op, result);
            }
            end_parts(writer);
        }
        Response::MultiRead(results) => {
            for result in results {
                match result {
                    Ok(read) => {
                        let is_data = matches!(read, Response::Data(..));
                        let code = if is_data { opcode::GET_DATA } else { opcode::GET_CHILDREN };
                        body(writer.int(code).bool(false).int(OK), request, read);
                    }
                    Err(error) => failed_part(writer, error.kind() as i32),
                }
            }
            end_parts(writer);
        }
        Response::Stat(found) => found.iter().for_each(|found| stat(writer, found)),
        Response::Data(data, found) => stat(writer.buffer(data.as_deref()), found),
        Response::Names(names, found) => {
            writer.list(names, |writer, name| _ = writer.string(name));
            found.iter().for_each(|found| stat(writer, found));
        }
        Response::Acl(acl, found) => {
            writer.list(&acl.grants(), |writer, grant| {
                writer.int(grant.permissions.0).string(&grant.scheme).string(&grant.id);
            });
            stat(writer, found);
        }
        Response::Count(count) => _ = writer.int(*count as i32),
        Response::Path(path) => _ = writer.string(path),
        Response::Identities(identities) => {
            writer
                .list(identities, |writer, (scheme, user)| _ = writer.string(scheme).string(user));
        }
        // Alone among the requests that return nothing, this one repeats its error code.
        Response::Done if matches!(request, Request::AddWatch { .. }) => _ = writer.int(OK),
        Response::Done => {}
    }
}

fn written(writer: &mut Writer<'_>, op: &Op, result: &OpResult) {
    match result {
        OpResult::Created { path, stat: created } if wants_stat(op) => {
            stat(writer.string(path), created)
        }
        OpResult::Created { path, .. } => _ = writer.string(path),
        OpResult::Updated { stat: updated } => stat(writer, updated),
        OpResult::Deleted | OpResult::Checked => {}
    }
}

fn wants_stat(op: &Op) -> bool {
    matches!(op.action, Action::Create { with_stat: true, .. })
}

fn failed_part(writer: &mut Writer<'_>, error: i32) {
    writer.int(opcode::ERROR).bool(false).int(error).int(error);
}

fn end_parts(writer: &mut Writer<'_>) {
    writer.int(opcode::ERROR).bool(true).int(-1);
}

fn stat(writer: &mut Writer<'_>, stat: &Stat) {
    writer.long(stat.czxid).long(stat.mzxid).long(stat.ctime).long(stat.mtime);
    writer.int(stat.version).int(stat.cversion).int(stat.aversion);
    writer.long(stat.ephemeral_owner.map_or(0, i64::from));
    writer.int(stat.data_length as i32).int(stat.num_children as i32).long(stat.pzxid);
}
