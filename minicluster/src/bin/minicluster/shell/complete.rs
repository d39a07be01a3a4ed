//! Completes commands and options from their definitions, and tables and nodes from the cluster.

use std::time::Duration;

use clap::{Arg, CommandFactory};
use minicluster::{Breakpoint, Call, RemoteCluster};
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};
use tokio::runtime::Runtime;

use super::Line;

/// How long Tab waits for the cluster.
const TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Completions<'a> {
    runtime: &'a Runtime,
    cluster: &'a RemoteCluster,
    commands: clap::Command,
}

impl<'a> Completions<'a> {
    pub(super) fn new(runtime: &'a Runtime, cluster: &'a RemoteCluster) -> Self {
        let mut commands = Line::command();
        commands.build();
        Self { runtime, cluster, commands }
    }

    /// The names that make sense for an argument, which its own name tells.
    fn values(&self, argument: &Arg) -> Vec<String> {
        let status = || {
            let status = async { tokio::time::timeout(TIMEOUT, self.cluster.status()).await };
            self.runtime.block_on(status).ok().and_then(Result::ok).unwrap_or_default()
        };
        let nodes = || status().nodes.into_iter().map(|node| node.id.to_string());
        match argument.get_id().as_str() {
            "table" => status().tables.into_iter().map(|table| table.name).collect(),
            "node" | "server" | "on" => nodes().collect(),
            "breakpoint" => Breakpoint::all().map(|it| it.to_string()).collect(),
            "call" => Call::all().map(|it| it.to_string()).collect(),
            "a" | "b" => nodes().chain(["zookeeper".into(), "everyone".into()]).collect(),
            _ => {
                argument.get_possible_values().iter().map(|value| value.get_name().into()).collect()
            }
        }
    }
}

/// The argument of `command` that the word after `words` is for.
fn next_argument<'a>(command: &'a clap::Command, words: &[String]) -> Option<&'a Arg> {
    let (mut positionals, mut option) = (command.get_positionals(), None);
    for word in words {
        if let Some(name) = word.strip_prefix("--") {
            let mut options =
                command.get_opts().filter(|option| option.get_action().takes_values());
            option = options.find(|option| option.get_long() == Some(name));
        } else if option.take().is_none() {
            positionals.next();
        }
    }
    option.or(positionals.next())
}

impl Completer for Completions<'_> {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        context: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let start = line[..cursor].rfind(' ').map_or(0, |space| space + 1);
        let (before, begun) =
            (shlex::split(&line[..start]).unwrap_or_default(), &line[start..cursor]);
        let (mut command, mut rest) = (&self.commands, &before[..]);
        while let Some((name, after)) = rest.split_first().filter(|_| command.has_subcommands()) {
            match command.find_subcommand(name) {
                _ if name == "help" => {}
                Some(inner) => command = inner,
                None => return Ok((start, Vec::new())),
            }
            rest = after;
        }
        let mut words = match command {
            _ if command.has_subcommands() => {
                command.get_subcommands().map(|command| command.get_name().into()).collect()
            }
            _ if begun.starts_with('-') => command
                .get_arguments()
                .filter_map(Arg::get_long)
                .map(|name| format!("--{name}"))
                .collect(),
            _ => match next_argument(command, rest) {
                Some(file) if file.get_id() == "file" => {
                    return FilenameCompleter::new().complete(line, cursor, context);
                }
                argument => argument.map(|argument| self.values(argument)).unwrap_or_default(),
            },
        };
        words.retain(|word| word.starts_with(begun));
        let pair = |word: String| Pair { replacement: format!("{word} "), display: word };
        Ok((start, words.into_iter().map(pair).collect()))
    }
}

impl Hinter for Completions<'_> {
    type Hint = String;
}

impl Highlighter for Completions<'_> {}
impl Validator for Completions<'_> {}
impl Helper for Completions<'_> {}
