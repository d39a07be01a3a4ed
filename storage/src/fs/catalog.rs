//! Where a local disk keeps names and leases: an ordered map in sled.
//!
//! A [`DurableCatalog`] has to outlast two things that sled does not. A kill while a database is being
//! created can leave it unopenable, and after one failed write it fails all others. So the entries are
//! also kept in memory, and at each start and after each failure they are copied to a new database, a
//! *generation*. The file `current` names the one that counts, and is replaced only when that is whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sled::IVec;

/// A key, and its new value or none.
pub(super) type Change = (Vec<u8>, Option<Vec<u8>>);

pub(super) trait Catalog: Send {
    fn get(&self, key: &[u8]) -> io::Result<Option<IVec>>;
    fn scan(&self, prefix: &[u8]) -> io::Result<Vec<(IVec, IVec)>>;
    /// Whoever opens the catalog after a crash finds all the changes, or none.
    fn apply(&mut self, changes: &[Change]) -> io::Result<()>;
}

pub(super) fn sled_config(path: &Path) -> sled::Config {
    let config = sled::Config::new().path(path).flush_every_ms(None);
    config.cache_capacity(8 << 20).segment_size(64 << 10)
}

/// For a temporary directory. A batch would guard against nothing there, and takes a lock
/// that all of the process's databases share.
impl Catalog for sled::Db {
    fn get(&self, key: &[u8]) -> io::Result<Option<IVec>> {
        Ok(sled::Tree::get(self, key)?)
    }

    fn scan(&self, prefix: &[u8]) -> io::Result<Vec<(IVec, IVec)>> {
        Ok(self.scan_prefix(prefix).collect::<Result<_, _>>()?)
    }

    fn apply(&mut self, changes: &[Change]) -> io::Result<()> {
        for (key, value) in changes {
            match value {
                Some(value) => self.insert(key, &**value)?,
                None => self.remove(key)?,
            };
        }
        Ok(())
    }
}

const CURRENT: &str = "current";

/// A catalog that flushes each change before it shows it.
///
/// A change that failed may have reached the disk. If the process ends before the next change, the next
/// start may see it; otherwise nobody ever does.
pub(super) struct DurableCatalog {
    directory: PathBuf,
    entries: BTreeMap<IVec, IVec>,
    /// The last generation that was begun.
    generation: u64,
    /// None when the next change needs a new generation.
    database: Option<sled::Db>,
}

impl DurableCatalog {
    pub(super) fn load(directory: PathBuf) -> io::Result<Self> {
        let generation = current_generation(&directory)?;
        let entries = match generation {
            Some(generation) => read(&directory, generation)?,
            None => BTreeMap::new(),
        };
        Ok(Self { directory, entries, generation: generation.unwrap_or(0), database: None })
    }

    fn next_generation(&mut self) -> io::Result<sled::Db> {
        fs::create_dir_all(&self.directory)?;
        self.remove_other_generations()?;
        self.generation += 1;
        let name = self.generation.to_string();
        let database = sled_config(&self.directory.join(&name)).open()?;
        for (key, value) in &self.entries {
            database.insert(key, value)?;
        }
        database.flush()?;

        let draft = self.directory.join("current.new");
        let mut file = File::create(&draft)?;
        file.write_all(format!("{name}\n").as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, self.directory.join(CURRENT))?;
        sync_directory(&self.directory)?;
        self.remove_other_generations()?;
        Ok(database)
    }

    fn remove_other_generations(&self) -> io::Result<()> {
        let current = current_generation(&self.directory)?;
        for (generation, path) in numbered_entries(&self.directory)? {
            if Some(generation) != current {
                fs::remove_dir_all(path)?;
            }
        }
        Ok(())
    }
}

impl Catalog for DurableCatalog {
    fn get(&self, key: &[u8]) -> io::Result<Option<IVec>> {
        Ok(self.entries.get(key).cloned())
    }

    fn scan(&self, prefix: &[u8]) -> io::Result<Vec<(IVec, IVec)>> {
        let entries = self.entries.range(IVec::from(prefix)..);
        let matching = entries.take_while(|(key, _)| key.starts_with(prefix));
        Ok(matching.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    fn apply(&mut self, changes: &[Change]) -> io::Result<()> {
        let mut batch = sled::Batch::default();
        for (key, value) in changes {
            match value {
                Some(value) => batch.insert(&**key, &**value),
                None => batch.remove(&**key),
            }
        }
        let database = match self.database.take() {
            Some(database) => database,
            // On a full disk, half a generation would only take up room.
            None => self.next_generation().inspect_err(|_| _ = self.remove_other_generations())?,
        };
        database.apply_batch(batch)?;
        database.flush()?;
        self.database = Some(database);
        for (key, value) in changes {
            match value {
                Some(value) => self.entries.insert(key[..].into(), value[..].into()),
                None => self.entries.remove(&key[..]),
            };
        }
        Ok(())
    }
}

fn current_generation(directory: &Path) -> io::Result<Option<u64>> {
    let text = match fs::read_to_string(directory.join(CURRENT)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        text => text?,
    };
    let generation =
        text.trim().parse::<NonZeroU32>().map_err(|_| damaged("`current` is no number"))?;
    Ok(Some(generation.get().into()))
}

/// sled writes to any database that it opens, so this opens a copy. The copy has the name of a generation,
/// and so goes with the others if a kill leaves it behind.
fn read(directory: &Path, generation: u64) -> io::Result<BTreeMap<IVec, IVec>> {
    let [path, copy] = [generation, 0].map(|number| directory.join(number.to_string()));
    // sled would take a missing database for a new one.
    if !path.join("db").exists() {
        return Err(damaged("its database is missing"));
    }
    await_release(&path.join("db"))?;
    _ = fs::remove_dir_all(&copy);
    let entries = copy_directory(&path, &copy)
        .and_then(|()| Ok(sled_config(&copy).open()?.iter().collect::<Result<_, _>>()?));
    _ = await_release(&copy.join("db"));
    _ = fs::remove_dir_all(&copy);
    entries
}

fn copy_directory(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_dir() {
            copy_directory(&from, &to)
        } else {
            fs::copy(from, to).map(drop)
        }
    })
}

/// sled's threads can hold the lock on a database for a moment after it has been dropped.
fn await_release(database: &Path) -> io::Result<()> {
    let file = File::open(database)?;
    for _ in 0..5_000 {
        if fs2::FileExt::try_lock_exclusive(&file).is_ok() {
            return fs2::FileExt::unlock(&file);
        }
        #[expect(clippy::disallowed_methods, reason = "waits for real threads, not for the clock")]
        std::thread::sleep(Duration::from_millis(1));
    }
    Err(io::Error::other("another program has its catalog open"))
}

pub(super) fn damaged(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("its catalog is corrupt: {cause}"))
}

/// The entries of `directory` whose names are numbers. Others, such as a file browser's, are not ours.
pub(super) fn numbered_entries(directory: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let number = entry.file_name().to_str().and_then(|name| name.parse().ok());
        entries.extend(number.map(|number| (number, entry.path())));
    }
    Ok(entries)
}

/// Makes the names in `directory` durable, where the system has a way to.
pub(super) fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(directory)?.sync_all() } else { Ok(()) }
}
