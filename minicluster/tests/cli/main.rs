//! The `minicluster` command, as a process.

mod chaos;
mod commands;
mod fixture;
mod shell;
mod up;
