//! The GPS engine and the decoders that feed it, with no I/O and no clock.

mod fix;

pub use fix::{Fix, Quality};
