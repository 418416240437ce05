//! The views. To add one, write its file here and name it in [`crate::projections`].

pub mod analytics;
pub mod assignments;
pub mod dispatch;
pub mod grants;
pub mod orders;
pub mod restaurants;
pub mod trips;
pub mod vehicles;
