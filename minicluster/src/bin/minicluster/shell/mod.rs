//! `minicluster shell`: the same commands over one connection, typed or from a script.
//!
//! Its client keeps the locations that it has learned, so unlike single commands it can reach a zombie.

mod complete;

use std::io::{self, BufRead, IsTerminal};
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use minicluster::RemoteCluster;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use tokio::runtime::Runtime;

use self::complete::Completions;
use crate::command::{Command, Options};
use crate::help;
use crate::output::{self, Failure, Outcome, Output};

/// Words are split and quoted as in a Unix shell. `help COMMAND` says more.
#[derive(Parser)]
#[command(no_binary_name = true, bin_name = "", override_usage = "COMMAND [ARGUMENTS]")]
struct Line {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Action {
    #[command(flatten)]
    Client(Command),
    /// Leaves the shell
    #[command(alias = "quit")]
    Exit,
}

struct Shell<'a> {
    runtime: &'a Runtime,
    cluster: RemoteCluster,
    options: &'a Options,
    /// Building the parser takes longer than most commands do, so all lines share one.
    parser: clap::Command,
}

pub(crate) fn run(runtime: &Runtime, cluster: RemoteCluster, options: &Options) -> Outcome {
    let mut shell = Shell { runtime, cluster, options, parser: help::grouped(Line::command()) };
    if io::stdin().is_terminal() { shell.converse() } else { shell.run_script() }
}

impl Shell<'_> {
    /// Stops at the first line that fails.
    fn run_script(&mut self) -> Outcome {
        for number in 1.. {
            let mut line = Vec::new();
            if io::stdin().lock().read_until(b'\n', &mut line)? == 0 {
                break;
            }
            let line =
                str::from_utf8(&line).map_err(|_| Failure::usage("it is not UTF-8; use --escapes"));
            let obey =
                |line: &str| self.runtime.block_on(self.obey(line.trim_start_matches('\u{feff}')));
            let flow = line.and_then(obey).map_err(|failure| match failure {
                Failure::Usage(cause) => Failure::Usage(format!("line {number}: {cause}")),
                Failure::Other(cause) => Failure::Other(format!("line {number}: {cause}")),
                Failure::Io(_) => failure,
            });
            if flow?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn converse(&mut self) -> Outcome {
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
        let config = config.max_history_size(1000).map_err(io::Error::other)?.build();
        let mut editor = Editor::<_, FileHistory>::with_config(config).map_err(io::Error::other)?;
        let (runtime, cluster) = (self.runtime, self.cluster.clone());
        editor.set_helper(Some(Completions::new(runtime, &cluster)));
        let history = history_file();
        // There is none at first, and the shell is of use without one.
        _ = history.as_ref().map(|path| editor.load_history(path));
        output::note(format_args!(
            "Connected as {}. Tab completes, `help` lists the commands, and Ctrl-D leaves.",
            self.cluster.client().id()
        ));
        loop {
            let line = match editor.readline("minicluster> ") {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(()),
                Err(error) => return Err(io::Error::other(error).into()),
            };
            _ = history.as_ref().map(|path| editor.append_history(path));
            let until_interrupted = async {
                tokio::select! {
                    biased;
                    _ = tokio::signal::ctrl_c() => Ok(ControlFlow::Continue(())),
                    flow = self.obey(&line) => flow,
                }
            };
            match runtime.block_on(until_interrupted) {
                Ok(ControlFlow::Break(())) => return Ok(()),
                Ok(ControlFlow::Continue(())) => {}
                Err(failure) => output::note(format_args!("error: {failure}")),
            }
        }
    }

    async fn obey(&mut self, line: &str) -> Outcome<ControlFlow<()>> {
        let words = shlex::split(line.trim_end_matches(['\r', '\n']));
        let words = words.ok_or_else(|| Failure::usage("a quote or an escape is not finished"))?;
        let matches = self.parser.try_get_matches_from_mut(&words);
        match matches.and_then(|mut matches| Line::from_arg_matches_mut(&mut matches)) {
            _ if words.is_empty() => {}
            Ok(Line { action: Action::Exit, .. }) => return Ok(ControlFlow::Break(())),
            Ok(Line { action: Action::Client(command), options }) => {
                command.run(&self.cluster, &options.within(self.options)).await?;
            }
            Err(error) if error.use_stderr() => {
                return Err(Failure::usage(
                    error.to_string().trim_start_matches("error: ").trim_end(),
                ));
            }
            Err(help) => {
                let mut out = Output::new(false);
                out.line(help.to_string().replace("  minicluster ", "  ").trim_end())
                    .and(out.flush())?;
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn history_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("MINICLUSTER_HISTORY").map(PathBuf::from);
    chosen.or_else(|| Some(std::env::home_dir()?.join(".minicluster_history")))
}
