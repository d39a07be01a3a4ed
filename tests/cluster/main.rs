//! Tests of whole clusters, through the public API. A module for each topic.

mod bad_input;
mod client;
mod damage;
mod failover;
mod fixture;
mod flaky_fs;
mod hooks;
mod isolation;
mod logs;
mod model;
mod transactions;
mod user_nodes;
mod zombies;
