//! Seeded fuzzing of the decoders.
