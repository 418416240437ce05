//! The integration tests, on real Postgres, Redis and Kafka. They are one binary, to link once.
//!
//! A test that needs Kafka has `kafka` in its name, which is how `./dev test --no-kafka` leaves it
//! out.

pub mod harness;

mod archive;
mod crash;
mod demo;
mod dispatch;
mod fleet;
mod gps_files;
mod graphql_ws;
mod orders;
mod plan;
mod schema_file;
mod services;
mod startup;
mod trackers;
mod tracking;
