//! Breaks a running Waybill on purpose, and checks that nothing was lost.
//!
//! A [`Trial`] is a cluster under a city whose clients write down what they are told. A [`scenario`]
//! inflicts faults on it. Then what Waybill kept is read back, and [`check`] compares the two.

pub mod check;
mod city;
mod cluster;
pub mod facts;
mod fault;
mod kept;
mod probe;
mod proxy;
pub mod scenario;
pub mod topics;
mod trial;

pub use self::{
    proxy::Proxy,
    trial::{Load, Trial, Verdict},
};
