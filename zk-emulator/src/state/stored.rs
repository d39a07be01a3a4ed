//! The tree as a [`Journal`] holds it: each node that is not ephemeral, under its path.
//!
//! ```text
//! "epoch" = version:u8 epoch:i32
//! path    = version:u8 mode:u8 ttl:u64 czxid:i64 mzxid:i64 pzxid:i64 ctime:i64 mtime:i64
//!           dataVersion:i32 aclVersion:i32 created:i32 data:buffer grant*
//! grant   = permissions:i32 scheme:buffer id:buffer
//! buffer  = length:i32 byte*            a length of -1 is null
//! ```
//!
//! Each start takes the next epoch, which is the upper half of its transaction and session ids. So
//! neither recurs, although sessions and failed transactions are never written.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};

use super::State;
use super::tree::{Content, Tree};
use crate::protocol::acl::{Acl, Grant, Permissions};
use crate::protocol::path;
use crate::{CreateMode, Journal, Stat};

const VERSION: u8 = 1;
const EPOCH: &str = "epoch";

impl State {
    pub(crate) fn recover(mut journal: Box<dyn Journal>) -> io::Result<Self> {
        let (mut tree, mut epoch) = (Tree::default(), 0);
        // Sorted, a parent comes before its children.
        for (key, value) in BTreeMap::from_iter(journal.read()?) {
            let unreadable =
                |kind, flaw| io::Error::new(kind, format!("ZooKeeper's journal: {key:?} {flaw}"));
            let corrupt = || unreadable(io::ErrorKind::InvalidData, "is corrupt");
            let mut value = match value.split_first().ok_or_else(corrupt)? {
                (&VERSION, value) => value,
                _ => return Err(unreadable(io::ErrorKind::Unsupported, "is in a newer format")),
            };
            if key == EPOCH {
                let last = value.try_get_i32().ok();
                epoch = last.and_then(|last| last.checked_add(1)).ok_or_else(corrupt)?;
            } else {
                let parent = path::validate(&key).and_then(|()| tree.get(path::parent(&key)?));
                let content = parent.ok().and_then(|_| decode(value)).ok_or_else(corrupt)?;
                tree.replace(&key, Some(content));
            }
        }
        let zxid = i64::from(epoch) << 32;
        journal.write(&[epoch_of(zxid)])?;
        Ok(Self { tree, zxid, last_session: zxid, journal: Some(journal), ..Self::default() })
    }
}

/// Writes what is now at each of `paths`.
pub(super) fn write<'a>(
    journal: &mut dyn Journal,
    tree: &Tree,
    zxid: i64,
    paths: impl IntoIterator<Item = &'a str>,
) -> io::Result<()> {
    let change = |path: &str| {
        let content = tree.find(path).map(|node| &node.content);
        (path.to_owned(), content.filter(|content| !content.mode.is_ephemeral()).map(encode))
    };
    let mut changes: Vec<_> = paths.into_iter().map(change).collect();
    if changes.is_empty() {
        return Ok(());
    }
    // A long run counts on into the next epoch.
    changes.push(epoch_of(zxid));
    journal.write(&changes)
}

fn epoch_of(zxid: i64) -> (String, Option<Vec<u8>>) {
    (EPOCH.into(), Some([&[VERSION], &zxid.to_be_bytes()[..4]].concat()))
}

fn encode(Content { data, acl, mode, stat, created }: &Content) -> Vec<u8> {
    let kind = match mode {
        CreateMode::Container => 1,
        _ if mode.ttl().is_some() => 2,
        _ => 0,
    };
    let mut out = vec![VERSION, kind];
    out.put_u64(mode.ttl().unwrap_or_default().as_millis() as u64);
    for number in [stat.czxid, stat.mzxid, stat.pzxid, stat.ctime, stat.mtime] {
        out.put_i64(number);
    }
    for number in [stat.version, stat.aversion, *created] {
        out.put_i32(number);
    }
    put_buffer(&mut out, data.as_deref());
    for Grant { permissions, scheme, id } in acl.grants().iter() {
        out.put_i32(permissions.0);
        put_buffer(&mut out, Some(scheme.as_bytes()));
        put_buffer(&mut out, Some(id.as_bytes()));
    }
    out
}

fn decode(mut bytes: &[u8]) -> Option<Content> {
    let from = &mut bytes;
    let mode = match (from.try_get_u8().ok()?, from.try_get_u64().ok()?) {
        (0, _) => CreateMode::Persistent,
        (1, _) => CreateMode::Container,
        (2, ttl) => CreateMode::PersistentWithTtl(Duration::from_millis(ttl)),
        _ => return None,
    };
    let stat = Stat {
        czxid: from.try_get_i64().ok()?,
        mzxid: from.try_get_i64().ok()?,
        pzxid: from.try_get_i64().ok()?,
        ctime: from.try_get_i64().ok()?,
        mtime: from.try_get_i64().ok()?,
        version: from.try_get_i32().ok()?,
        aversion: from.try_get_i32().ok()?,
        ..Stat::default()
    };
    let (created, data) = (from.try_get_i32().ok()?, buffer(from)?.map(Bytes::copy_from_slice));
    let mut grants = Vec::new();
    while !from.is_empty() {
        let permissions = Permissions(from.try_get_i32().ok()?);
        let mut string = || String::from_utf8(buffer(from)??.to_vec()).ok();
        grants.push(Grant { permissions, scheme: string()?, id: string()? });
    }
    Some(Content { data, acl: Acl::new(grants), mode, stat, created })
}

fn put_buffer(out: &mut Vec<u8>, buffer: Option<&[u8]>) {
    out.put_i32(buffer.map_or(-1, |buffer| buffer.len() as i32));
    out.put_slice(buffer.unwrap_or_default());
}

fn buffer<'a>(from: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    match from.try_get_i32().ok()? {
        -1 => Some(None),
        length => from.split_off(..usize::try_from(length).ok()?).map(Some),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use futures_util::FutureExt;
    use parking_lot::Mutex;

    use super::*;
    use crate::CreateMode::*;
    use crate::{Client, Config, Emulator, ErrorKind, Op, Result};

    #[derive(Clone, Default)]
    struct Notebook(Arc<Mutex<Pages>>);

    #[derive(Default)]
    struct Pages {
        entries: BTreeMap<String, Vec<u8>>,
        is_full: bool,
    }

    impl Journal for Notebook {
        fn read(&mut self) -> io::Result<Vec<(String, Vec<u8>)>> {
            Ok(self.0.lock().entries.clone().into_iter().rev().collect())
        }

        fn write(&mut self, changes: &[(String, Option<Vec<u8>>)]) -> io::Result<()> {
            let mut pages = self.0.lock();
            if pages.is_full {
                return Err(io::Error::other("out of paper"));
            }
            for (key, value) in changes.iter().cloned() {
                pages.entries.remove(&key);
                pages.entries.extend(value.map(|value| (key, value)));
            }
            Ok(())
        }
    }

    fn start(notebook: &Notebook) -> (Emulator, Client) {
        let emulator = Emulator::recover(Config::default(), notebook.clone()).unwrap();
        let client = emulator.connect(Duration::from_secs(30));
        (emulator, client)
    }

    #[tokio::test(start_paused = true)]
    async fn all_but_ephemeral_nodes_come_back_and_no_id_recurs() -> Result<()> {
        let notebook = Notebook::default();
        let (first, zk) = start(&notebook);
        let ttl = PersistentWithTtl(Duration::from_secs(5));
        for (path, mode) in [("/a", Persistent), ("/box", Container), ("/ttl", ttl)] {
            zk.create(path, path, mode).await?;
        }
        zk.multi(vec![Op::set_data("/a", "new", None), Op::create("/a/b", "", Persistent)]).await?;
        zk.create("/box/e", "", Ephemeral).await?;
        zk.create("/gone", "", Persistent).await?;
        zk.delete("/gone", None).await?;
        assert_eq!(zk.create("/a/", "", EphemeralSequential).await?, "/a/0000000001");
        let (_, before) = zk.get_data("/a").await?;
        first.shutdown();

        let (second, again) = start(&notebook);
        let after = Stat { num_children: 1, cversion: before.cversion + 1, ..before };
        assert_eq!(again.get_data("/a").await?, ("new".into(), after));
        assert!(again.session_id() > zk.session_id());
        assert_eq!(again.create("/a/", "", EphemeralSequential).await?, "/a/0000000002");
        assert!(again.get_data("/a").await?.1.pzxid > before.pzxid);
        assert_eq!(again.get_children("/").await?, ["a", "box", "ttl", "zookeeper"]);
        tokio::time::sleep(Duration::from_secs(6)).await;
        second.sweep();
        assert_eq!(start(&notebook).1.get_children("/").await?, ["a", "zookeeper"]);
        Ok(())
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_cannot_be_journaled_is_undone_but_a_session_still_ends() -> Result<()> {
        let notebook = Notebook::default();
        let (emulator, zk) = start(&notebook);
        zk.create("/box", "", Container).await?;
        zk.create("/box/e", "", Ephemeral).await?;
        let (before, (_, watch)) = (emulator.dump(), zk.watch_exists("/a").await?);

        notebook.0.lock().is_full = true;
        let error = zk.create("/a", "", Persistent).await.unwrap_err();
        assert_eq!((error.kind(), error.failed_op()), (ErrorKind::ConnectionLoss, None));
        assert!(error.to_string().contains("out of paper"), "{error}");
        assert_eq!(emulator.dump(), before);
        assert!(watch.now_or_never().is_none());

        emulator.expire_session(zk.session_id());
        emulator.sweep();
        let zk = emulator.connect(Duration::from_secs(30));
        assert_eq!(zk.get_children("/box").await?, [""; 0]);
        notebook.0.lock().is_full = false;
        zk.create("/a", "", Persistent).await.map(drop)
    }

    #[test]
    fn null_data_and_access_lists_survive_and_no_prefix_of_them_panics() {
        let grant = Grant { permissions: Permissions::READ, scheme: "ip".into(), id: "x".into() };
        let (acl, stat) = (Acl::new(vec![grant.clone()]), Stat { aversion: 3, ..Stat::default() });
        let bytes = encode(&Content { data: None, acl, mode: Persistent, stat, created: 7 });
        let content = decode(&bytes[1..]).unwrap();
        assert_eq!((content.data, content.stat, content.created), (None, stat, 7));
        assert_eq!(*content.acl.grants(), [grant]);
        (1..bytes.len()).for_each(|end| _ = decode(&bytes[1..end]));
    }

    #[test]
    fn a_damaged_or_newer_journal_is_refused() {
        let node = encode(&Tree::default().get("/").unwrap().content);
        for (key, value, kind) in [
            ("/a", &node[..20], io::ErrorKind::InvalidData),
            ("/no/parent", &node, io::ErrorKind::InvalidData),
            (EPOCH, &[2, 0, 0, 0, 0], io::ErrorKind::Unsupported),
        ] {
            let notebook = Notebook::default();
            notebook.0.lock().entries.insert(key.into(), value.into());
            assert_eq!(State::recover(Box::new(notebook)).err().unwrap().kind(), kind, "{key}");
        }
    }
}
