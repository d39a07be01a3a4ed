//! Tests of whole clusters, through the public API. A module for each topic.

mod anti_entropy;
mod bad_input;
mod client;
mod collection;
mod compaction;
mod damage;
mod every_step;
mod failover;
mod fixture;
mod flaky_fs;
mod hooks;
mod import;
mod isolation;
mod logs;
mod model;
mod placement;
mod reshape;
mod routing;
mod table_changes;
mod transactions;
mod user_nodes;
mod zombies;
