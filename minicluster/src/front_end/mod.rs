//! Other systems' protocols, and what they have in common.

#[cfg(feature = "hbase")]
#[allow(
    unnameable_types,
    reason = "generated messages are `pub`, and only conversions mention them"
)]
mod hbase;
mod listener;
