//! Reads the tree on a client's behalf.
//!
//! ZooKeeper leaves it to clients to check the paths that they read: a malformed one is just absent.

use super::tree::Tree;
use crate::protocol::acl::{Caller, Permissions};
use crate::protocol::{Read, Response};
use crate::{Error, ErrorKind, Result};

/// The most that one multi-read returns. A small request can name a large node many times.
const MAX_MULTI_READ_BYTES: usize = 16 << 20;

pub(super) fn read(tree: &Tree, what: Read, path: &str, caller: &Caller) -> Result<Response> {
    if what == Read::Stat && tree.find(path).is_none() {
        let is_malformed = path.contains('\0');
        return if is_malformed {
            Err(Error::at(ErrorKind::BadArguments, path))
        } else {
            Ok(Response::Stat(None))
        };
    }
    let wanted = if what == Read::Acl { Permissions::READ_OR_ADMIN } else { Permissions::READ };
    let node = tree.open(path, caller, wanted)?;
    let (acl, children) = (&node.content.acl, || node.children.iter().cloned().collect());
    Ok(match what {
        Read::Stat => Response::Stat(Some(node.stat())),
        Read::Data => Response::Data(node.content.data.clone(), node.stat()),
        Read::Children => Response::Names(children(), None),
        Read::ChildrenAndStat => Response::Names(children(), Some(node.stat())),
        Read::Acl if acl.allows(caller, Permissions::ADMIN) => {
            Response::Acl(acl.clone(), node.stat())
        }
        Read::Acl => Response::Acl(acl.redacted(), node.stat()),
        Read::Descendants => Response::Count(tree.descendants(path)),
    })
}

/// Each read succeeds or fails on its own.
pub(super) fn read_all(tree: &Tree, reads: &[(Read, String)], caller: &Caller) -> Result<Response> {
    let (mut results, mut bytes) = (Vec::new(), 0);
    for (what, path) in reads {
        let result = read(tree, *what, path, caller);
        bytes += match &result {
            Ok(Response::Data(_, stat)) => stat.data_length,
            Ok(Response::Names(names, _)) => names.iter().map(|name| 4 + name.len()).sum(),
            _ => 0,
        };
        if bytes > MAX_MULTI_READ_BYTES {
            let detail = format!("the reads return over {MAX_MULTI_READ_BYTES} bytes");
            return Err(Error::new(ErrorKind::MarshallingError, detail));
        }
        results.push(result);
    }
    Ok(Response::MultiRead(results))
}
