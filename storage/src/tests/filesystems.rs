//! The two filesystems, against each other and against the rules of leases.

use bytes::Bytes;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{run, seeded};
use crate::fs::*;
use crate::{ErrorKind, Result};

fn both() -> [LeaseFileSystem; 2] {
    [LeaseFileSystem::memory(), LeaseFileSystem::temporary().unwrap()]
}

async fn contents(fs: &dyn FileSystem, path: &str) -> Result<Bytes> {
    fs.open(path).await?.read_at(0, usize::MAX).await
}

#[test]
fn a_recovered_lease_shuts_the_writer_out() -> Result<()> {
    both().iter().try_for_each(|fs| {
        run(async {
            let mut writer = fs.create("/log").await?;
            writer.append("before".into()).await?;
            assert_eq!(RecoverLease.close(fs, "/log").await?, Closing::Done);

            let refusal = writer.append("after".into()).await.unwrap_err();
            assert_eq!((refusal.kind(), refusal.path()), (ErrorKind::LeaseLost, "/log"));
            assert_eq!(writer.sync().await.unwrap_err().kind(), ErrorKind::LeaseLost);
            assert_eq!(contents(fs, "/log").await?, "before");
            Ok(())
        })
    })
}

#[test]
fn only_closing_gives_up_a_lease() -> Result<()> {
    both().iter().try_for_each(|fs| {
        run(async {
            drop(fs.create("/dir/crashed").await?);
            fs.create("/dir/deeper/closed").await?.close().await?;
            fs.create("/directory").await?;
            let expected = [
                FileStatus::new("/dir/crashed", 0, true),
                FileStatus::new("/dir/deeper/closed", 0, false),
            ];
            assert_eq!(fs.list("/dir").await?, expected);
            Ok(())
        })
    })
}

#[test]
fn the_writer_of_a_deleted_file_cannot_reach_its_successor() -> Result<()> {
    both().iter().try_for_each(|fs| {
        run(async {
            let mut old = fs.create("/file").await?;
            assert!(fs.delete("/file").await?);
            fs.create("/file").await?;
            assert_eq!(old.append("x".into()).await.unwrap_err().kind(), ErrorKind::NotFound);
            assert_eq!(contents(fs, "/file").await?, "");
            Ok(())
        })
    })
}

#[test]
fn malformed_paths_are_refused() {
    let too_long = "/".to_owned() + &"x".repeat(MAX_PATH_BYTES);
    for fs in both() {
        for path in ["", "/", "relative", "/a//b", "/a/", "/../escape", &too_long] {
            assert_eq!(run(fs.create(path)).unwrap_err().kind(), ErrorKind::InvalidInput);
        }
        run(fs.create(&too_long[..MAX_PATH_BYTES])).unwrap();
    }
}

#[test]
fn the_directory_goes_when_destroyed_or_dropped_and_its_parent_stays() -> Result<()> {
    let parent = tempfile::tempdir().unwrap();
    let entries = || parent.path().read_dir().unwrap().count();
    let destroyed = LeaseFileSystem::temporary_in(&parent)?;
    let dropped = LeaseFileSystem::temporary_in(&parent)?;
    let mut writer = run(destroyed.create("/file"))?;
    assert_eq!(entries(), 2);

    destroyed.destroy();
    drop(dropped);
    assert_eq!(entries(), 0);
    assert_eq!(run(writer.append("x".into())).unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}

#[derive(Clone, Debug)]
enum Step {
    Create(String),
    Open(String),
    Rename(String, String),
    Delete(String),
    Recover(String),
    List(&'static str),
    Append(Index, Vec<u8>),
    Sync(Index),
    Close(Index),
    Read(Index, u64, usize),
}

fn step() -> impl Strategy<Value = Step> {
    // More files than the local filesystem keeps open.
    let path =
        || (select(vec!["/a", "/a/b", "/ab", "bad"]), 0..4).prop_map(|(d, n)| format!("{d}/{n}"));
    prop_oneof![
        4 => path().prop_map(Step::Create),
        2 => path().prop_map(Step::Open),
        1 => (path(), path()).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => path().prop_map(Step::Delete),
        1 => path().prop_map(Step::Recover),
        1 => select(vec!["/", "/a", "/a/", "/none", "bad"]).prop_map(Step::List),
        6 => any::<(Index, Vec<u8>)>().prop_map(|(writer, bytes)| Step::Append(writer, bytes)),
        1 => any::<Index>().prop_map(Step::Sync),
        1 => any::<Index>().prop_map(Step::Close),
        3 => (any::<Index>(), 0..80u64, 0..80usize).prop_map(|(r, at, len)| Step::Read(r, at, len)),
    ]
}

#[derive(Default)]
struct Handles {
    writers: Vec<Box<dyn FileWriter>>,
    readers: Vec<Box<dyn FileReader>>,
}

impl Handles {
    /// Takes a step and describes what came of it.
    async fn take(&mut self, fs: &dyn FileSystem, step: Step) -> Result<String> {
        let Self { writers, readers } = self;
        let count = writers.len();
        match step {
            Step::Create(path) => writers.push(fs.create(&path).await?),
            Step::Open(path) => readers.push(fs.open(&path).await?),
            Step::Rename(from, to) => fs.rename(&from, &to).await?,
            Step::Delete(path) => return Ok(fs.delete(&path).await?.to_string()),
            Step::Recover(path) => return Ok(fs.recover_lease(&path).await?.to_string()),
            Step::List(directory) => return Ok(format!("{:?}", fs.list(directory).await?)),
            Step::Read(reader, at, len) if !readers.is_empty() => {
                let reader = reader.get(readers);
                return Ok(format!("{} {:?}", reader.size(), reader.read_at(at, len).await?));
            }
            Step::Append(w, bytes) if count > 0 => w.get_mut(writers).append(bytes.into()).await?,
            Step::Sync(w) if count > 0 => w.get_mut(writers).sync().await?,
            Step::Close(w) if count > 0 => writers.remove(w.index(count)).close().await?,
            _ => {}
        }
        Ok(String::new())
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_filesystems_agree(steps in prop::collection::vec(step(), 0..150)) {
        let [memory, local] = both();
        let (mut in_memory, mut in_local) = (Handles::default(), Handles::default());
        for step in steps {
            let expected = run(in_memory.take(&memory, step.clone()));
            prop_assert_eq!(run(in_local.take(&local, step)), expected);
        }
        let files = run(memory.list("/"))?;
        prop_assert_eq!(&run(local.list("/"))?, &files);
        for FileStatus { path, .. } in files {
            prop_assert_eq!(run(contents(&local, &path)), run(contents(&memory, &path)));
        }
    }
}
