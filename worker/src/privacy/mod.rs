//! Erases personal data: one person's when asked, and everyone's when it is too old.
//!
//! Every step can be repeated, so a crash midway only means doing some of them again.

mod erasure;
mod retention;

pub(crate) use self::erasure::forget_phone;
pub use self::{erasure::Eraser, retention::Retention};
