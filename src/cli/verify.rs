//! `waybill verify`: checks the log, the views and the topics, and names each fault.

use anyhow::ensure;

use crate::{settings::Data, verify::verify};

const MAX_SHOWN: usize = 1_000;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: Data,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let settings = args.data.settings()?;
    let (store, kafka) = (settings.store().await?, settings.kafka());
    let mut faults = 0;
    let mut report = |fault: String| {
        faults += 1;
        if faults <= MAX_SHOWN {
            println!("{}", fault.escape_debug());
        }
    };
    let head = verify(&store, kafka.as_ref(), &mut report).await?;
    ensure!(faults == 0, "faults found: {faults}");
    let topics = if kafka.is_some() { ", the topics" } else { "" };
    println!("no fault in {} events{topics} or the views", head.0);
    Ok(())
}
