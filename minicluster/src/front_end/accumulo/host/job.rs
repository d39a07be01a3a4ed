//! One use of a host: a stack of iterators, a check of constraints or of a class, or reading or writing RFiles.
//!
//! The server sends a request, and answers the host's questions until the host says that it is done. The server
//! applies deletes, columns and visibility itself, so a host sees no entry that the iterators should not.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use minicluster_storage::RowRange;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};

use super::message::{FromHost, Message, ToHost};
use super::{Connection, Host, Hosts};
use crate::config::LONGEST_WAIT;
use crate::error::{Error, ErrorKind, Result, error};
use crate::front_end::accumulo::catalog::{Catalog, User};
use crate::front_end::accumulo::data_input::DataInput;
use crate::front_end::accumulo::key::{Entry, Key, KeyRange, TabletId, rows_between};
use crate::front_end::accumulo::mutation::Violation;
use crate::front_end::accumulo::reading::{
    Batch, End, Families, Limits, Plan, Purpose, Reading, Source,
};
use crate::front_end::listener::read_bytes;
use crate::rpc::proto::change::Kind;
use crate::rpc::proto::{Change, Mutation};

const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// An answer to a host's read ends with the entry that takes it past this.
const READ_BYTES: usize = 1 << 20;

pub(crate) struct Job {
    host: Arc<Host>,
    /// It is absent during a request, so a job that is dropped or fails in one closes its connection, and has
    /// the host interrupt it.
    stream: Option<TcpStream>,
    /// The number that the host has given to the connection.
    number: u64,
    /// What errors say that the host was running.
    work: String,
    progress: Progress,
    catalog: Catalog,
    /// The frames that go out with the next request.
    unsent: Vec<u8>,
    source: Option<Source>,
    /// The latest read, with the number that the host gives if it wants more of the same.
    reading: Option<(i64, Reading)>,
}

/// A host makes progress when it reads or returns a key beyond all before. One in an endless loop does neither.
#[derive(Default)]
struct Progress {
    /// For how long the host may make none.
    limit: Duration,
    /// For how long it has been waited for since it last made any.
    stalled: Duration,
    furthest_read: Option<Key>,
    furthest_returned: Option<Key>,
}

/// Whether the last of `entries` is beyond `furthest`, which it then replaces.
fn advances(furthest: &mut Option<Key>, entries: &[Entry]) -> bool {
    let beyond = entries.last().filter(|last| furthest.as_ref() < Some(&last.key));
    beyond.map(|last| *furthest = Some(last.key.clone())).is_some()
}

impl Hosts {
    pub(crate) async fn job(
        &self,
        work: &str,
        limit: Option<Duration>,
        catalog: &Catalog,
    ) -> Result<Job> {
        let host = self.newest(work)?;
        let limit = limit.filter(|_| !host.is_debugged).unwrap_or(LONGEST_WAIT);
        let mut job = Job {
            progress: Progress { limit, ..Progress::default() },
            host: host.clone(),
            stream: None,
            number: 0,
            work: work.into(),
            catalog: catalog.clone(),
            unsent: Vec::new(),
            source: None,
            reading: None,
        };
        let connection = host.connection().map(|it| it.ok_or(io::ErrorKind::UnexpectedEof.into()));
        let Connection { number, stream } = job.within_timeout(connection).await?;
        (job.number, job.stream) = (number, Some(stream));
        Ok(job)
    }
}

impl Job {
    pub(crate) fn open(&mut self, Plan { table, purpose, iterators, source }: Plan) {
        let (scope, is_full, is_requested) = match purpose {
            Purpose::Scan | Purpose::Condition => (0, false, false),
            Purpose::Flush => (1, false, false),
            Purpose::Compaction { is_full, is_requested } => (2, is_full, is_requested),
        };
        let authorizations =
            source.viewer().filter(|_| purpose == Purpose::Scan).map(|it| &it.authorizations);
        let open = Message::new(ToHost::Open)
            .bytes(table.to_string())
            .byte(scope)
            .byte(is_full)
            .byte(is_requested)
            .optional(authorizations, |message, labels| message.list(labels, Message::bytes))
            .list(iterators.iter(), |message, (class, options)| {
                message.bytes(class).properties(options)
            });
        (self.unsent, self.source) = (open.into_frame(), Some(source));
    }

    pub(crate) async fn seek(
        &mut self,
        range: &KeyRange,
        families: &Families,
        limits: Limits,
    ) -> Result<Batch> {
        self.batch(Message::new(ToHost::Seek).range(range).families(families), limits).await
    }

    pub(crate) async fn next(&mut self, limits: Limits) -> Result<Batch> {
        self.batch(Message::new(ToHost::Next), limits).await
    }

    async fn batch(&mut self, request: Message, limits: Limits) -> Result<Batch> {
        let millis = limits.time.map_or(usize::MAX, |time| time.as_millis() as usize);
        let request =
            request.count(limits.entries).count(limits.memory).count(millis).byte(limits.may_yield);
        let mut reply = self.request(request).await?;
        let entries: Vec<_> = reply.repeated(DataInput::int, DataInput::entry)?;
        if advances(&mut self.progress.furthest_returned, &entries) {
            self.progress.stalled = Duration::ZERO;
        }
        let end = match reply.byte()? {
            0 => End::Exhausted,
            1 => End::Full,
            _ => End::Yielded(reply.key()?),
        };
        Ok(Batch { entries, end })
    }

    /// Whether `class` can be instantiated as an `interface`.
    pub(crate) async fn check_class(&mut self, class: &str, interface: &str) -> Result<bool> {
        self.request(Message::new(ToHost::CheckClass).bytes(class).bytes(interface))
            .await?
            .boolean()
    }

    /// Returns the violations of each mutation.
    pub(crate) async fn check_constraints(
        &mut self,
        classes: &[&str],
        tablet: &TabletId,
        user: &User,
        mutations: &[Mutation],
    ) -> Result<Vec<Vec<Violation>>> {
        let change = |message: Message, change: &Change| {
            let visibility = change.visibility.as_deref().unwrap_or_default();
            let message = message.bytes(&change.family).bytes(&change.qualifier).bytes(visibility);
            let message = message.optional(change.timestamp.map(u64::cast_signed), Message::long);
            message.optional((change.kind() == Kind::Put).then_some(&change.value), Message::bytes)
        };
        let request = Message::new(ToHost::CheckConstraints)
            .list(classes, Message::bytes)
            .bytes(tablet.table.to_string())
            .optional(tablet.end.as_ref(), Message::bytes)
            .optional(tablet.previous_end.as_ref(), Message::bytes)
            .bytes(&user.name)
            .list(&user.authorizations, |message, label| message.bytes(&label.0))
            .list(mutations, |message, it| message.bytes(&it.row).list(&it.changes, change));
        let violation = |reply: &mut DataInput| {
            Ok(Violation {
                class: reply.string()?,
                code: reply.int()? as i16,
                description: reply.string()?,
            })
        };
        let mut reply = self.request(request).await?;
        mutations.iter().map(|_| reply.repeated(DataInput::int, violation)).collect()
    }

    /// After this, [`next`](Self::next) reads the RFiles in `directory` as its `loadmap.json` says. Returns that
    /// map: some rows, and the names of the files to read for them.
    pub(crate) async fn open_files(
        &mut self,
        directory: &str,
    ) -> Result<Vec<(RowRange, Vec<String>)>> {
        let mut reply = self.request(Message::new(ToHost::OpenFiles).bytes(directory)).await?;
        reply.repeated(DataInput::int, |reply| {
            let (after, last) =
                (reply.optional(DataInput::bytes)?, reply.optional(DataInput::bytes)?);
            Ok((
                rows_between(after.as_deref(), last.as_deref()),
                reply.repeated(DataInput::int, DataInput::string)?,
            ))
        })
    }

    pub(crate) async fn remove_files(&mut self, directory: &str) -> Result<()> {
        self.request(Message::new(ToHost::RemoveFiles).bytes(directory)).await.map(drop)
    }

    /// Returns the URI of an RFile at `path` in the host's own directory, with the entries of the open plan.
    pub(crate) async fn write_file(&mut self, path: &str) -> Result<String> {
        self.request(Message::new(ToHost::WriteFile).bytes(path)).await?.string()
    }

    async fn request(&mut self, mut message: Message) -> Result<DataInput> {
        let stream = self.stream.take();
        let mut stream =
            stream.ok_or_else(|| error!(IteratorFailed, "{} has failed before", self.work))?;
        loop {
            let frames = [std::mem::take(&mut self.unsent), message.into_frame()].concat();
            let mut reply = self.within_timeout(exchange(&mut stream, &frames)).await?;
            message = match FromHost::from_repr(reply.byte()?).ok_or_else(|| reply.malformed())? {
                FromHost::Read => self.read(reply).await?,
                FromHost::Describe => self.describe(&reply.string()?).await?,
                FromHost::Done => {
                    self.stream = Some(stream);
                    return Ok(reply);
                }
                FromHost::Failed => {
                    self.stream = Some(stream);
                    // Accumulo takes an `IOException` in a scan for trouble with a file, whoever has thrown it.
                    let kind = if reply.boolean()? {
                        ErrorKind::Storage
                    } else {
                        ErrorKind::IteratorFailed
                    };
                    return Err(Error::new(
                        kind,
                        format_args!("{} failed: {}", self.work, reply.string()?),
                    ));
                }
            };
        }
    }

    async fn within_timeout<T>(&mut self, step: impl Future<Output = io::Result<T>>) -> Result<T> {
        let (Self { work, progress: Progress { limit, stalled, .. }, .. }, began) =
            (self, Instant::now());
        let outcome = timeout(limit.saturating_sub(*stalled), step).await;
        *stalled += began.elapsed();
        match outcome {
            Ok(Ok(done)) => Ok(done),
            Ok(Err(cause)) => {
                Err(error!(IteratorFailed, "the iterator host went away during {work}: {cause}"))
            }
            Err(_) => Err(error!(
                IteratorFailed,
                "the iterator host made no progress for {limit:?} during {work}"
            )),
        }
    }

    /// A read says where it starts: in a range, after so many entries that share its first key. So any number of
    /// iterators can read one source, and only the latest read is kept, to save a seek.
    async fn read(&mut self, mut question: DataInput) -> Result<Message> {
        let source = self.source.as_ref().ok_or_else(|| question.malformed())?;
        let (number, range, families) = (question.long()?, question.range()?, question.families()?);
        let (skipped, wanted) = (question.long()?, question.int()?);
        let reading = match self.reading.take().filter(|(latest, _)| *latest == number) {
            Some(latest) => self.reading.insert(latest),
            None => {
                let mut reading = source.read(range, families, u32::MAX);
                for _ in 0..skipped {
                    let Some(_) = reading.next().await? else { break };
                }
                self.reading.insert((number, reading))
            }
        };
        let (mut entries, mut bytes, mut has_more) = (Vec::new(), 0, true);
        while has_more && entries.len() < wanted.max(1) as usize && bytes < READ_BYTES {
            let entry = reading.1.next().await?;
            has_more = entry.is_some();
            bytes += entry.as_ref().map_or(0, |entry| entry.memory());
            entries.extend(entry);
        }
        if advances(&mut self.progress.furthest_read, &entries) {
            self.progress.stalled = Duration::ZERO;
        }
        Ok(Message::new(ToHost::Answer).list(&entries, Message::entry).byte(has_more))
    }

    /// Answers with the name and the configuration of the table with this id. The empty id stands for the system.
    async fn describe(&mut self, id: &str) -> Result<Message> {
        let description = match id.parse() {
            Ok(id) => {
                self.catalog.table(id).await?.map(|it| (it.name(), it.configuration().merged()))
            }
            Err(_) if id.is_empty() => {
                let instance = self.catalog.instance().await?;
                Some((
                    String::new(),
                    self.catalog.site_configuration().with(&instance.system.properties).merged(),
                ))
            }
            Err(_) => None,
        };
        let write =
            |message: Message, (name, properties)| message.bytes(name).properties(&properties);
        Ok(Message::new(ToHost::Answer).optional(description, write))
    }
}

async fn exchange(stream: &mut TcpStream, frames: &[u8]) -> io::Result<DataInput> {
    stream.write_all(frames).await?;
    match stream.read_u32().await? as usize {
        len @ ..=MAX_MESSAGE_BYTES => {
            Ok(DataInput::new("the iterator host's message", read_bytes(stream, len).await?))
        }
        len => {
            Err(io::Error::other(format!("it sent {len} bytes; the limit is {MAX_MESSAGE_BYTES}")))
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let end = Message::new(ToHost::End).into_frame();
        match self.stream.take() {
            Some(stream) if stream.try_write(&end).is_ok_and(|written| written == end.len()) => {
                self.host.offer(Connection { number: self.number, stream });
            }
            None if self.number != 0 => _ = self.host.orders.send(self.number),
            _ => {}
        }
    }
}
