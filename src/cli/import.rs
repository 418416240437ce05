//! `waybill import`: a GPS file into vehicles' history.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    sync::Arc,
};

use anyhow::{Context, bail};
use command::{
    Commands,
    ingest::vehicle_named,
    intake::{Intake, Report},
    vehicles::RegisterVehicle,
};
use domain::permission::Caller;
use schema::{Role, VehicleId};
use store::{Clock, Inbox, Store};
use telemetry::{engine::Origin, files::Record};
use tokio::{sync::mpsc, task};

use super::gps_file::GpsFile;
use crate::settings::Data;

const FIXES_AT_ONCE: usize = 20_000;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The business whose vehicles they are
    #[arg(long)]
    tenant: String,
    /// The vehicle's id or its device's ident [default: from the file]
    #[arg(long)]
    vehicle: Option<String>,
    /// Register each vehicle that is not known, with its name as its device's ident
    #[arg(long)]
    register: bool,
    #[command(flatten)]
    file: GpsFile,
    #[command(flatten)]
    data: Data,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let settings = args.data.settings()?;
    let (store, clock) = (settings.store().await?, Clock::system());
    let inbox = Inbox::new(store.clone(), settings.kafka().await?)?;
    let intake = Intake::new(store.clone(), settings.live(&store).await?, clock.clone(), inbox);
    let commands = Commands::new(store.clone(), clock, settings.orders_per_restaurant()?);
    let mut vehicles = Vehicles {
        store,
        registrar: args.register.then_some(commands),
        caller: Caller::service(args.tenant.as_str().into(), Role::Admin, "waybill import"),
        given: args.vehicle.map(Into::into),
        known: HashMap::new(),
    };

    // The queue is short, so the reader's progress is the import's.
    let (queue, mut queued) = mpsc::channel(1);
    let reader = task::spawn_blocking(move || {
        let mut records = Vec::new();
        let send = |records| {
            queue.blocking_send(records).map_err(|_| io::Error::other("the import stopped"))
        };
        let summary = args.file.read(|record| {
            records.push(record);
            if records.len() < FIXES_AT_ONCE { Ok(()) } else { send(std::mem::take(&mut records)) }
        })?;
        send(records)?;
        anyhow::Ok(summary)
    });
    while let Some(records) = queued.recv().await {
        let reports = vehicles.reports(records).await?;
        match intake.durable(reports, Origin::Import).await {
            Err(command::Error::Rejected(refusal)) => return Err(refusal.into()),
            stored => stored.context(
                "the fixes were not taken; is the server running? It is safe to import the file again",
            )?,
        }
    }
    let fixes = reader.await??.fixes;
    let vehicles: BTreeSet<_> = vehicles.known.values().collect();
    println!("imported fixes: {fixes}, vehicles: {}", vehicles.len());
    Ok(())
}

struct Vehicles {
    store: Store,
    registrar: Option<Commands>,
    caller: Caller,
    given: Option<Arc<str>>,
    /// By what the file calls them.
    known: HashMap<Option<Arc<str>>, VehicleId>,
}

impl Vehicles {
    async fn reports(&mut self, records: Vec<Record>) -> anyhow::Result<Vec<Report>> {
        let mut reports = Vec::with_capacity(records.len());
        for Record { vehicle: name, fix } in records {
            let vehicle = match self.known.get(&name) {
                Some(vehicle) => *vehicle,
                None => {
                    let vehicle = self.find(name.as_deref()).await?;
                    *self.known.entry(name).or_insert(vehicle)
                }
            };
            reports.push(Report { tenant: self.caller.tenant.clone(), vehicle, fix });
        }
        Ok(reports)
    }

    async fn find(&self, in_file: Option<&str>) -> anyhow::Result<VehicleId> {
        if self.given.is_some() && in_file.is_some() && self.known.keys().any(Option::is_some) {
            bail!("the file holds several vehicles, so it cannot take --vehicle");
        }
        let name = self.given.as_deref().or(in_file);
        let name =
            name.context("the file does not name the vehicle of every fix; pass --vehicle")?;
        if let Some(vehicle) = vehicle_named(&self.store, &self.caller.tenant, name).await? {
            return Ok(vehicle);
        }
        let Some(commands) = &self.registrar else {
            bail!(
                "{name:?} is no vehicle's id or device ident in {}; register it, or pass --register",
                self.caller.tenant
            );
        };
        let register = RegisterVehicle {
            idempotency_key: Some(name.into()),
            name: name.into(),
            device_ident: Some(name.into()),
            profile: None,
            speed_unit: None,
        };
        Ok(commands
            .execute(&self.caller, register)
            .await
            .with_context(|| format!("cannot register {name:?}"))?
            .id)
    }
}
