//! The command line. Each subcommand is one file, with its `Args` and its `run`.

use clap::{Parser, Subcommand};

#[derive(Debug, Parser)]
#[command(version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        match self.command {}
    }
}
