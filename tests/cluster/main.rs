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
mod hooks;
mod import;
mod isolation;
mod iterators;
mod logs;
mod model;
mod placement;
mod queries;
mod reshape;
mod routing;
mod scan_servers;
mod scanners;
mod table_changes;
mod transactions;
mod user_nodes;
mod visibility;
mod zombies;
