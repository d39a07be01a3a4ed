//! The two filesystems, against each other and against the rules of leases.

use std::time::Duration;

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
fn a_slow_recovery_shuts_the_writer_out_only_at_its_last_poll() -> Result<()> {
    both().into_iter().try_for_each(|fs| {
        run(async {
            let fs = fs.with_lease_recovery_polls(3);
            let mut writer = fs.create("/log").await?;
            for is_last in [false, false, true] {
                assert_eq!(fs.recover_lease("/log").await?, is_last);
                assert_eq!(writer.append("x".into()).await.is_err(), is_last);
            }
            Ok(())
        })
    })
}

#[tokio::test(start_paused = true)]
async fn a_blob_lease_cannot_be_broken_and_blocks_writes_until_it_expires() -> Result<()> {
    let minute = Duration::from_secs(60);
    for fs in both().map(|fs| fs.with_leases(Leases::Blob)) {
        let mut writer = fs.create("/log").await?;
        assert!(!fs.list("/").await?[0].is_leased);
        fs.acquire_lease("/log", "a", minute).await?;
        fs.acquire_lease("/log", "a", Duration::ZERO).await?;
        tokio::time::sleep(minute - Duration::from_secs(1)).await;

        assert!(fs.list("/").await?[0].is_leased);
        assert_eq!(fs.recover_lease("/log").await.unwrap_err().kind(), ErrorKind::Unsupported);
        let refused = [
            fs.acquire_lease("/log", "b", minute).await,
            writer.append("x".into()).await,
            writer.sync().await,
        ];
        assert_eq!(refused.map(|result| result.unwrap_err().kind()), [ErrorKind::LeaseHeld; 3]);

        tokio::time::sleep(Duration::from_secs(1)).await;
        writer.append("x".into()).await?;
        fs.acquire_lease("/log", "b", Duration::MAX).await?;
    }
    Ok(())
}

#[test]
fn a_loss_of_power_takes_only_unsynced_bytes_of_a_file_that_is_not_final() -> Result<()> {
    let cases = [
        (PowerLoss::Drop, false, "kept"),
        (PowerLoss::Tear, false, "kept12"),
        (PowerLoss::Drop, true, "kept1234"),
    ];
    for (fs, (loss, is_final, expected)) in
        cases.into_iter().flat_map(|case| both().map(|fs| (fs, case)))
    {
        let mut writer = run(fs.create("/log"))?;
        run(writer.append("kept".into()))?;
        run(writer.sync())?;
        run(writer.append("1234".into()))?;
        let reader = run(fs.open("/log"))?;
        if is_final {
            run(fs.recover_lease("/log"))?;
        }
        run(fs.lose_unsynced("/log", loss))?;
        assert_eq!(run(reader.read_at(0, 8))?, expected);
    }
    Ok(())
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
