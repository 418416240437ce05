//! The command line. Each subcommand is one file, with its `Args` and its `run`.

mod services;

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
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        match self.command {
            Command::Services(args) => services::run(args).await,
        }
    }
}
