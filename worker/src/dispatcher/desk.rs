//! One region's rounds: read, plan, offer, and post the reasons.

use std::{
    collections::{BTreeSet, HashMap},
    time::Instant,
};

use chrono::TimeDelta;
use command::shippers::{EndOffer, MakeOffer};
use domain::dispatch::{self, Plan, Round};
use schema::{
    Meters, Region, ShipperId, TenantId, Timestamp,
    dispatch::{Advice, Policy},
};
use tokio::task;

use super::picture::{Memory, Picture};
use crate::{Result, Tools};

/// While orders wait, rounds are never farther apart than this.
const BUSY_GAP: TimeDelta = TimeDelta::seconds(4);
/// With none waiting, there is only advice to give.
const IDLE_GAP: TimeDelta = TimeDelta::seconds(15);
/// They come sooner where they are cheap: after a rest this many times as long as the last round.
const REST: u32 = 9;
/// With fewer orders and shippers than this, a round is too cheap to need a rest.
const SMALL_REGION: usize = 500;
/// Advice outlasts the ride by this much, and is then given afresh.
const ADVICE_GRACE: TimeDelta = TimeDelta::seconds(30);
/// Where `nearest` looks first.
const NEARBY: Meters = Meters(3_000.0);
/// For more orders, it is quicker to read every position than to search around each kitchen.
const MAX_SEARCHES: usize = 32;

pub struct Desk {
    tenant: TenantId,
    region: Region,
    memory: Memory,
    advice: HashMap<ShipperId, Advice>,
    last_round: Option<Timestamp>,
    rest_until: Instant,
}

impl Desk {
    pub fn new(tenant: TenantId, region: Region) -> Desk {
        let (memory, advice) = (Memory::default(), HashMap::new());
        Desk { tenant, region, memory, advice, last_round: None, rest_until: Instant::now() }
    }

    pub fn is_due(&self, orders_wait: bool, now: Timestamp) -> bool {
        let gap = if orders_wait { BUSY_GAP } else { IDLE_GAP };
        self.last_round.is_none_or(|last| now >= last + gap)
            || orders_wait && Instant::now() >= self.rest_until
    }

    /// With Redis down this fails before any offer is made, since nobody's position is known.
    pub async fn round(&mut self, tools: &Tools) -> Result<()> {
        let started = Instant::now();
        self.last_round = Some(tools.clock.now());
        let picture = Picture::take(tools, &self.tenant, &self.region, &mut self.memory).await?;
        self.advice.retain(|shipper, advice| {
            picture.is_idle(*shipper) && picture.now < advice.arrives_at + ADVICE_GRACE
        });
        let Plan { offers, waits, advice } = self.plan(tools, &picture).await?;
        self.advice.extend(advice);
        offers.iter().for_each(|offer| _ = self.advice.remove(&offer.shipper));
        if picture.shippers.len() + waits.len() >= SMALL_REGION {
            self.rest_until = Instant::now() + started.elapsed() * REST;
        }

        let tenant = || self.tenant.clone();
        let ends = picture.dead_offers().map(|(shipper, offer)| EndOffer { shipper, offer });
        let ends: Vec<_> = ends.map(|end| (tenant(), end)).collect();
        tools.send_all(ends).await?;
        let offers: Vec<_> = offers.into_iter().map(|offer| (tenant(), MakeOffer(offer))).collect();
        tools.send_all(offers).await?;
        Ok(tools.live.post_round(&self.tenant, &self.region, &waits, &self.advice).await?)
    }

    async fn plan(&self, tools: &Tools, picture: &Picture) -> Result<Plan> {
        let jobs = picture.open_jobs(&self.memory);
        let round = |orders, shippers| Round {
            now: picture.now,
            settings: picture.settings,
            orders,
            shippers,
            demand: self.memory.demand.clone(),
        };
        if picture.settings.policy == Policy::Nearest && jobs.len() <= MAX_SEARCHES {
            if jobs.is_empty() {
                return Ok(Plan::default());
            }
            let kitchens: Vec<_> = jobs.iter().map(|job| job.pickup).collect();
            let near = tools.live.shippers_near(&self.tenant, &self.region, &kitchens, NEARBY);
            let near: BTreeSet<ShipperId> = near.await?.into_iter().collect();
            let idle: Vec<_> = near.into_iter().filter(|&id| picture.is_idle(id)).collect();
            let couriers = self.couriers(tools, picture, &idle).await?;
            let plan = off_thread(round(jobs.clone(), couriers)).await?;
            if plan.waits.is_empty() {
                return Ok(plan);
            }
        }
        let everyone: Vec<_> = picture.shippers.iter().map(|shipper| shipper.id).collect();
        let couriers = self.couriers(tools, picture, &everyone).await?;
        off_thread(round(jobs, couriers)).await
    }

    /// Those of the shippers whose position is known.
    async fn couriers(
        &self,
        tools: &Tools,
        picture: &Picture,
        shippers: &[ShipperId],
    ) -> Result<Vec<dispatch::Courier>> {
        let phones: Vec<_> = shippers.iter().map(|shipper| shipper.vehicle()).collect();
        let seen = tools.live.last_seen(&self.tenant, &phones).await?;
        let couriers = picture.shippers.iter().filter_map(|shipper| {
            let courier = picture.courier(shipper, seen.get(&shipper.id.vehicle())?, &self.memory);
            Some(dispatch::Courier { advice: self.advice.get(&shipper.id).copied(), ..courier })
        });
        Ok(couriers.collect())
    }
}

async fn off_thread(round: Round) -> Result<Plan> {
    Ok(task::spawn_blocking(move || dispatch::plan(&round)).await.map_err(store::Error::from)?)
}
