//! Where a local disk keeps names and leases: an ordered map in memory, which a named directory also has in sled.
//!
//! That copy has to outlast three things that sled does not. A kill while a database is being created can leave
//! it unopenable, after one failed write it fails all others, and it hardly gives back the room of overwritten
//! values. So at each start, after each failure and when it has grown enough, the entries are copied to a new
//! database, a *generation*. The file `current` names the one that counts, and is replaced only when that is whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

const CURRENT: &str = "current";
/// A generation is replaced once it has taken more bytes of changes than this, and than all entries have.
const GENERATION_BYTES: usize = 8 << 20;

type Entries = BTreeMap<Vec<u8>, Vec<u8>>;
/// A key, and its new value or none.
pub(super) type Change = (Vec<u8>, Option<Vec<u8>>);

/// The default is for a temporary directory, which nobody opens again.
#[derive(Default)]
pub(super) struct Catalog {
    entries: Entries,
    stored: Option<Generations>,
}

/// Flushes each change before the catalog shows it.
///
/// A change that failed may have reached the disk. If the process ends before the next change, the next
/// start may see it; otherwise nobody ever does.
struct Generations {
    directory: PathBuf,
    /// The last that was begun.
    generation: u64,
    /// None when the next change needs a new generation.
    database: Option<sled::Db>,
    /// How many more bytes of changes it takes.
    room: usize,
}

impl Catalog {
    pub(super) fn load(directory: PathBuf) -> io::Result<Self> {
        let generation = current_generation(&directory)?;
        let entries = generation.map(|it| read(&directory, it)).transpose()?.unwrap_or_default();
        let generation = generation.unwrap_or(0);
        Ok(Self {
            entries,
            stored: Some(Generations { directory, generation, database: None, room: 0 }),
        })
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.entries.get(key).map(Vec::as_slice)
    }

    pub(super) fn scan(&self, prefix: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
        let entries = self.entries.range(prefix.to_vec()..).map(|(key, value)| (&**key, &**value));
        entries.take_while(move |(key, _)| key.starts_with(prefix))
    }

    /// Whoever opens the catalog after a crash finds all the changes, or none.
    pub(super) fn apply(&mut self, changes: impl Into<Vec<Change>>) -> io::Result<()> {
        let changes = changes.into();
        if let Some(stored) = &mut self.stored {
            stored.write(&self.entries, &changes)?;
        }
        for (key, value) in changes {
            match value {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
        Ok(())
    }
}

impl Generations {
    fn write(&mut self, entries: &Entries, changes: &[Change]) -> io::Result<()> {
        let database = match self.database.take().filter(|_| self.room > 0) {
            Some(database) => database,
            // On a full disk, half a generation would only take up room.
            None => self.begin(entries).inspect_err(|_| _ = self.remove_others())?,
        };
        let mut batch = sled::Batch::default();
        for (key, value) in changes {
            self.room = self.room.saturating_sub(key.len() + value.as_ref().map_or(0, Vec::len));
            match value {
                Some(value) => batch.insert(&**key, &**value),
                None => batch.remove(&**key),
            }
        }
        database.apply_batch(batch)?;
        database.flush()?;
        self.database = Some(database);
        Ok(())
    }

    fn begin(&mut self, entries: &Entries) -> io::Result<sled::Db> {
        fs::create_dir_all(&self.directory)?;
        self.remove_others()?;
        self.generation += 1;
        let name = self.generation.to_string();
        let (database, mut size) = (open(&self.directory.join(&name))?, 0);
        for (key, value) in entries {
            database.insert(key, &**value)?;
            size += key.len() + value.len();
        }
        database.flush()?;
        self.room = size.max(GENERATION_BYTES);

        let draft = self.directory.join("current.new");
        let mut file = File::create(&draft)?;
        file.write_all(format!("{name}\n").as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, self.directory.join(CURRENT))?;
        sync_directory(&self.directory)?;
        self.remove_others()?;
        Ok(database)
    }

    fn remove_others(&self) -> io::Result<()> {
        let current = current_generation(&self.directory)?;
        for (generation, path) in numbered_entries(&self.directory)? {
            if Some(generation) != current {
                fs::remove_dir_all(path)?;
            }
        }
        Ok(())
    }
}

fn open(path: &Path) -> sled::Result<sled::Db> {
    let config = sled::Config::new().path(path).flush_every_ms(None);
    config.cache_capacity(8 << 20).segment_size(64 << 10).open()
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
fn read(directory: &Path, generation: u64) -> io::Result<Entries> {
    let [path, copy] = [generation, 0].map(|number| directory.join(number.to_string()));
    // sled would take a missing database for a new one.
    if !path.join("db").exists() {
        return Err(damaged("its database is missing"));
    }
    await_release(&path.join("db"))?;
    _ = fs::remove_dir_all(&copy);
    let entries = copy_directory(&path, &copy).and_then(|()| {
        let owned = |(key, value): (sled::IVec, sled::IVec)| (key.to_vec(), value.to_vec());
        open(&copy)?.iter().map(|entry| Ok(owned(entry?))).collect()
    });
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
