//! Named directories: what lasts, what is refused, and what a crash can leave behind.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::{TempDir, tempdir};

use super::run;
use crate::fs::{FileStatus, FileSystem, LeaseFileSystem};
use crate::{Directory, ErrorKind, Result};

/// A closed directory with the files `/a` and `/b`.
fn used() -> TempDir {
    let home = tempdir().unwrap();
    let fs = Directory::open(&home).unwrap().filesystem();
    for path in ["/a", "/b"] {
        run(async { fs.create(path).await?.append("bytes".into()).await }).unwrap();
    }
    home
}

fn contents(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => contents(&path).into_iter().chain([(path, Vec::new())]).collect(),
        false => vec![(path.clone(), fs::read(path).unwrap())],
    };
    paths.flat_map(read).collect()
}

#[track_caller]
fn assert_refused(directory: &Path, kind: ErrorKind, words: &str) {
    let error = Directory::open(directory).unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn files_leases_and_records_last() -> Result<()> {
    let home = tempdir().unwrap();
    let path = home.path().join("not/yet/there");
    run(async {
        let directory = Directory::open(&path)?;
        let fs = directory.filesystem();
        let mut open = fs.create("/open").await?;
        open.append("synced".into()).await?;
        open.sync().await?;
        fs.create("/draft").await?.close().await?;
        fs.rename("/draft", "/closed").await?;
        fs.create("/deleted").await?;
        fs.delete("/deleted").await?;
        directory.record("a", &[("b1".into(), Some(vec![1])), ("b2".into(), Some(vec![2]))])?;
        directory.record("a", &[("b1".into(), None)])?;
        directory.record("ab", &[("3".into(), Some(vec![3]))])?;
        fs.destroy();

        let directory = Directory::open(&path)?;
        let fs = directory.filesystem();
        let expected = [FileStatus::new("/closed", 0, false), FileStatus::new("/open", 6, true)];
        assert_eq!(fs.list("/").await?, expected);
        assert_eq!(directory.records("a")?, [("b2".into(), vec![2])]);
        assert!(open.append("late".into()).await.is_err());
        fs.create("/new").await?;
        assert!(path.join("files/4").exists(), "the deleted file's id is not used again");
        Ok(())
    })
}

#[test]
fn it_can_be_reopened_at_once_and_keeps_one_generation() -> Result<()> {
    let home = tempdir().unwrap();
    for round in 0..30 {
        let directory = Directory::open(&home)?;
        assert_eq!(directory.records("rounds")?.len(), round);
        directory.record("rounds", &[(round.to_string(), Some(Vec::new()))])?;
    }
    assert_eq!(fs::read_dir(home.path().join("catalog")).unwrap().count(), 2);
    Ok(())
}

#[test]
fn a_refusal_changes_nothing() {
    let (busy, newer, nameless, foreign) = (used(), used(), used(), tempdir().unwrap());
    let _holder = Directory::open(&busy).unwrap();
    let format = |home: &TempDir| home.path().join("minicluster.format");
    fs::write(format(&newer), "minicluster directory, format 3\nand more\n").unwrap();
    fs::write(format(&nameless), "").unwrap();
    fs::write(foreign.path().join("thesis.tex"), "mine").unwrap();
    for (home, kind, words) in [
        (&busy, ErrorKind::LeaseHeld, "in use by another cluster"),
        (&newer, ErrorKind::Unsupported, "has format version 3"),
        (&nameless, ErrorKind::Corrupt, "names no format"),
        (&foreign, ErrorKind::InvalidInput, "holds \"thesis.tex\""),
    ] {
        let before = contents(home.path());
        assert_refused(home.path(), kind, words);
        assert_eq!(contents(home.path()), before, "{words}");
    }
    assert_refused(&foreign.path().join("thesis.tex"), ErrorKind::InvalidInput, "not a directory");
    assert_refused(Path::new(""), ErrorKind::InvalidInput, "not a directory");
}

#[test]
fn a_first_start_can_be_cut_short_anywhere() -> Result<()> {
    let steps = [
        ("minicluster.format", ""),
        ("minicluster.format", "minicluster directory, format 1\n"),
        ("files/1", ""),
        ("catalog/1/conf", "torn"),
        ("catalog/current.new", ""),
    ];
    for done in 1..=steps.len() {
        let home = tempdir().unwrap();
        for (name, text) in &steps[..done] {
            let path = home.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        run(Directory::open(&home)?.filesystem().create("/a"))?;
        assert_eq!(run(Directory::open(&home)?.filesystem().list("/"))?.len(), 1);
    }
    Ok(())
}

#[test]
fn a_file_that_lost_its_name_is_removed() -> Result<()> {
    let home = used();
    run(Directory::open(&home)?.filesystem().delete("/a"))?;
    fs::write(home.path().join("files/1"), "bytes").unwrap();
    Directory::open(&home)?;
    assert_eq!(
        Vec::from_iter(
            contents(home.path())
                .into_keys()
                .filter(|path| { path.parent().is_some_and(|parent| parent.ends_with("files")) })
        ),
        [home.path().join("files/2")]
    );
    Ok(())
}

#[test]
fn a_damaged_catalog_costs_no_file() {
    let damages: [fn(&Path) -> std::io::Result<()>; 4] = [
        |catalog| fs::remove_dir_all(catalog),
        |catalog| fs::remove_dir_all(catalog.join("1")),
        |catalog| fs::write(catalog.join("current"), "?"),
        |catalog| fs::write(catalog.join("1/db"), ""),
    ];
    for damage in damages {
        let home = used();
        damage(&home.path().join("catalog")).unwrap();
        assert_refused(home.path(), ErrorKind::Corrupt, "its catalog is corrupt");
        assert_eq!(contents(&home.path().join("files")).len(), 2);
    }
}

#[test]
fn a_change_that_failed_is_not_seen_and_the_next_one_succeeds() -> Result<()> {
    let home = used();
    let fs = Directory::open(&home)?.filesystem();
    let obstacle = home.path().join("catalog/current.new");
    fs::create_dir(&obstacle).unwrap();
    assert!(run(fs.create("/failed")).is_err() && run(fs.delete("/a")).is_err());
    fs::remove_dir(obstacle).unwrap();
    run(fs.create("/c"))?;
    fs.destroy();
    let files = run(Directory::open(&home)?.filesystem().list("/"))?;
    assert_eq!(Vec::from_iter(files.iter().map(|file| &file.path)), ["/a", "/b", "/c"]);
    Ok(())
}

#[test]
fn room_is_checked_against_the_disk() -> Result<()> {
    let home = used();
    let directory = Directory::open(&home)?;
    directory.check_room(&[1000, 1000])?;
    let error = directory.check_room(&[1000, 1 << 60]).unwrap_err();
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("are free"), "{error}");
    Ok(())
}

#[test]
fn a_temporary_directory_is_swept_only_once_its_owner_has_gone() -> Result<()> {
    let parent = tempdir().unwrap();
    let in_use = LeaseFileSystem::temporary_in(&parent)?;
    let lock = fs::read(in_use.directory().unwrap().join("owner.lock")).unwrap();
    let others = [
        ("minicluster-killed", Some(&b"minicluster-killed"[..]), false),
        ("minicluster-backup", Some(&lock[..]), true),
        ("minicluster-in-the-making", None, true),
        ("other", Some(b"other"), true),
    ];
    for (name, lock, _) in others {
        fs::create_dir_all(parent.path().join(name).join("files")).unwrap();
        lock.inspect(|text| fs::write(parent.path().join(name).join("owner.lock"), text).unwrap());
    }
    LeaseFileSystem::temporary_in(&parent)?;
    for (name, _, stays) in others {
        assert_eq!(parent.path().join(name).exists(), stays, "{name}");
    }
    run(in_use.create("/still-there")).map(drop)
}

#[test]
fn a_record_that_is_overwritten_again_and_again_takes_bounded_room() -> Result<()> {
    let home = used();
    let directory = Directory::open(&home)?;
    for number in 0..=255 {
        directory.record("group", &[("hot".into(), Some(vec![number; 100_000]))])?;
    }
    assert!(contents(home.path()).values().map(Vec::len).sum::<usize>() < 12 << 20);
    drop(directory);
    let directory = Directory::open(&home)?;
    assert!(directory.records("group")? == [("hot".into(), vec![255; 100_000])]);
    assert_eq!(run(directory.filesystem().list("/"))?.len(), 2);
    Ok(())
}
