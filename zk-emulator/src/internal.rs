//! What minicluster needs to run its nodes' sessions and to keep the tree on disk. **Any release may
//! change it**, which is why minicluster depends on one exact version of this crate.
//!
//! The same goes for the methods that are hidden from the documentation.

pub use crate::client::Heartbeat;
pub use crate::journal::Journal;
pub use crate::link::{Delivery, Link, Message, Route};
pub use crate::protocol::path::validate as validate_path;
