//! The GPS engine and the decoders that feed it, with no I/O and no clock.

pub mod delivery;
pub mod engine;
pub mod files;
mod fix;
#[cfg(test)]
mod fuzz;
pub mod report;
mod text;
pub mod wire;

pub use fix::{Fix, Progress, Quality, Recorded, STEPS_PER_DEGREE};
