//! Every event, one module per kind of stream.
//!
//! No event holds a name, phone, address, note or a person's coordinates. Those are stored beside
//! the event, where they can be erased, and each module says what goes beside which.

pub mod fleet;
pub mod grant;
pub mod order;
pub mod restaurant;
pub mod settings;
pub mod shipper;
pub mod track;
pub mod vehicle;
