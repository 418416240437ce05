//! A city that uses only the public API, and the offline replay of a recorded day.

pub mod city;
pub mod client;
pub mod day;
pub mod replay;
