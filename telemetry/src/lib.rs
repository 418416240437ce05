//! The GPS engine and the decoders that feed it, with no I/O and no clock.

pub mod files;
mod fix;
mod text;
pub mod wire;

pub use fix::{Fix, Quality};
