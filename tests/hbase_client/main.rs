//! `minicluster-hbase-client`, against minicluster on a paused clock or against Apache HBase.
//!
//! The same tests run on both. `tests/interop/hbase/test_rust.py` starts Apache HBase, and names it in the
//! variables `HBASE_NODE` and `HBASE_CONTROL`.

mod admin;
mod faults;
mod filters;
mod rows;
mod scans;
mod target;
