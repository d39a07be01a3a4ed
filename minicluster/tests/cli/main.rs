//! The `minicluster` command, as a process.

mod chaos;
mod commands;
mod control;
mod durability;
mod fixture;
mod shell;
mod transfer;
mod up;
