//! The hooks as lines of text, for tests in other languages.
//!
//! Each command is answered with any number of lines, and then `ok` or `error: CAUSE`.

use std::io::{self, BufRead, Write};

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use strum::VariantArray;
use zk_emulator::{OpKind, RequestFilter, Server, SessionId, SessionInfo, Znode};

#[derive(Parser)]
#[command(multicall = true, help_template = "{subcommands}")]
enum Hook {
    /// List the open sessions
    Sessions,
    /// List every node
    Dump,
    /// Expire a session now
    Expire { session: SessionId },
    /// Close a session's connection, and keep the session
    Disconnect { session: SessionId },
    /// Keep back a session's watch events
    Withhold { session: SessionId },
    /// Deliver a session's withheld events
    Release { session: SessionId },
    /// Apply the next matching request, and close its connection in place of the reply
    LoseReply {
        /// Only a request of this kind
        #[arg(long, value_parser = operation())]
        op: Option<OpKind>,
        /// Only a request for a path that starts like this
        #[arg(long, value_name = "PREFIX")]
        path: Option<String>,
        /// Only a request of this session
        #[arg(long)]
        session: Option<SessionId>,
    },
    /// Delete the container and TTL nodes that are due
    Sweep,
    /// Stop answering, and keep connections open
    Pause,
    /// End a pause
    Resume,
    /// Close the port and every connection, and keep the state
    Stop,
    /// Serve again on the same port
    Restart,
}

fn operation() -> impl TypedValueParser<Value = OpKind> {
    let name = |kind: &OpKind| <&str>::from(kind);
    PossibleValuesParser::new(OpKind::VARIANTS.iter().map(name)).try_map(move |text| {
        OpKind::VARIANTS.iter().copied().find(|kind| name(kind) == text).ok_or("no such operation")
    })
}

pub(crate) fn obey(server: &Server, input: impl BufRead, out: &mut impl Write) -> io::Result<()> {
    for line in input.split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if line.trim().is_empty() {
            continue;
        }
        let outcome = match Hook::try_parse_from(line.split_whitespace()) {
            Ok(hook) => hook.run(server),
            Err(help) if help.kind() == ErrorKind::DisplayHelp => Ok(vec![help.to_string()]),
            Err(error) => Err(first_paragraph(&error.to_string())),
        };
        match outcome {
            Ok(lines) => {
                lines.iter().try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
                writeln!(out, "ok")?;
            }
            Err(cause) => writeln!(out, "error: {cause}")?,
        }
    }
    Ok(())
}

fn first_paragraph(message: &str) -> String {
    let lines = message.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    lines.map(str::trim).collect::<Vec<_>>().join(" ")
}

impl Hook {
    fn run(self, server: &Server) -> Result<Vec<String>, String> {
        let emulator = server.emulator();
        let open = |is_open: bool, session| {
            is_open.then_some(()).ok_or(format!("no session {session} is open"))
        };
        match self {
            Self::Sessions => return Ok(emulator.sessions().iter().map(session_line).collect()),
            Self::Dump => return Ok(emulator.dump().iter().map(znode_line).collect()),
            Self::Expire { session } => open(emulator.expire_session(session), session)?,
            Self::Disconnect { session } if emulator.disconnect(session) => {}
            Self::Disconnect { session } => {
                return Err(format!("no session {session} is connected"));
            }
            Self::Withhold { session } => open(emulator.withhold_watch_events(session), session)?,
            Self::Release { session } => open(emulator.release_watch_events(session), session)?,
            Self::LoseReply { op, path, session } => {
                let filter = op.map_or(RequestFilter::any(), RequestFilter::from);
                let filter = path.iter().fold(filter, |filter, path| filter.path_prefix(path));
                emulator.lose_reply(session.into_iter().fold(filter, RequestFilter::session));
            }
            Self::Sweep => emulator.sweep(),
            Self::Pause => emulator.pause(),
            Self::Resume => emulator.resume(),
            Self::Stop => server.stop(),
            Self::Restart => server.restart().map_err(|error| error.to_string())?,
        }
        Ok(Vec::new())
    }
}

fn session_line(session: &SessionInfo) -> String {
    let SessionInfo { id, timeout, client, ephemerals, watches, .. } = session;
    let client = client.map_or("none".into(), |client| client.to_string());
    let (timeout, ephemerals, watches) = (timeout.as_millis(), ephemerals.len(), watches.len());
    format!("{id} timeout={timeout} client={client} ephemerals={ephemerals} watches={watches}")
}

/// A valid path has no control characters, and the data is escaped.
fn znode_line(Znode { path, data, stat, .. }: &Znode) -> String {
    let owner = stat.ephemeral_owner.map_or("none".into(), |owner| owner.to_string());
    let data = data.as_ref().map_or("null".into(), |data| format!("\"{}\"", data.escape_ascii()));
    format!("{path} version={} owner={owner} data={data}", stat.version)
}
