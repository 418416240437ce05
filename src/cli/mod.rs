//! The command line. Each subcommand is one file, with its `Args` and its `run`.

mod gps_file;
mod services;
mod trace;

use clap::{Parser, Subcommand};

#[derive(Debug, Parser)]
#[command(version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run a private Postgres and Redis, and optionally Kafka, with no node
    Services(services::Args),
    /// Show the trips, stops and alerts in a GPS file; needs no server
    Trace(trace::Args),
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Services(args) => services::run(args).await,
            Command::Trace(args) => trace::run(args),
        }
    }
}
