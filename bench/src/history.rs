//! A long log, written straight into an empty database: a city's orders and its shippers' work.

use std::{collections::BTreeMap, io::Write, sync::Arc};

use chrono::TimeDelta;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use schema::{
    CorrelationId, Currency, DishId, Event, EventId, Fingerprint, Id, Meters, Minutes, OfferId,
    OrderId, Payload, Point, Region, RestaurantId, ShipperId, StreamId, StreamKind, Timestamp,
    events::{
        order::{Bill, CancelCause, Line, OrderEvent, PaymentMethod, Placement},
        settings::Policies,
        shipper::{Offer, ReleaseCause, ShipperEvent},
    },
};
use sqlx::{Connection, PgConnection};

pub const START: &str = "2026-03-01T00:00:00Z";
const TENANT: &str = "bench";
const RESTAURANTS: u32 = 2_000;
const SHIPPERS: u32 = 5_000;
const CHUNK_BYTES: usize = 1 << 20;

/// How many events were written.
#[derive(Debug, Default, Clone, Copy)]
pub struct Seeded {
    pub events: u64,
    pub order_events: u64,
}

/// The orders are placed evenly over `span`, and each takes about 35 minutes, so that their events
/// interleave as they do in life. One in thirty is cancelled. The database must have its tables.
pub async fn seed(database_url: &str, orders: u32, span: TimeDelta) -> anyhow::Result<Seeded> {
    let mut db = PgConnection::connect(database_url).await?;
    let unindex = "
        BEGIN; TRUNCATE events; SET LOCAL maintenance_work_mem = '512MB';
        ALTER TABLE events DROP CONSTRAINT events_stream_id_stream_kind_tenant_version_key";
    sqlx::raw_sql(unindex).execute(&mut db).await?;

    let (start, mut city) = (START.parse::<Timestamp>()?, City::new());
    for shipper in (0..SHIPPERS).map(numbered::<ShipperId>) {
        let (request, region) = (Fingerprint::generate(), Region::default());
        city.plan(start, shipper, ShipperEvent::ShipperRegistered { request, region })?;
        city.plan(start, shipper, ShipperEvent::WentOnline {})?;
    }
    let mut copy = db.copy_in_raw("COPY events FROM STDIN (FREEZE)").await?;
    for number in 0..orders {
        let now = start + span / orders as i32 * number as i32;
        city.plan_order(number, now)?;
        city.write_until(if number + 1 < orders { now } else { Timestamp::MAX_UTC })?;
        if city.text.len() > CHUNK_BYTES || number + 1 == orders {
            copy.send(std::mem::take(&mut city.text)).await?;
        }
    }
    copy.finish().await?;

    let index = "
        ALTER TABLE events ADD UNIQUE (stream_id, stream_kind, tenant, version);
        UPDATE log_head SET position = (SELECT max(position) FROM events);
        COMMIT; ANALYZE events; CHECKPOINT";
    sqlx::raw_sql(index).execute(&mut db).await?;
    Ok(city.seeded)
}

/// Scattered, as the ids that come from idempotency keys are.
fn numbered<I: Id>(number: u32) -> I {
    I::derive(&TENANT.into(), &[&number.to_string()])
}

struct City {
    random: SmallRng,
    /// What is still to happen, by time and then by when it was planned.
    agenda: BTreeMap<(Timestamp, u64), (StreamId, Payload)>,
    planned: u64,
    versions: std::collections::HashMap<StreamId, i32>,
    /// In `COPY`'s text format.
    text: Vec<u8>,
    seeded: Seeded,
}

impl City {
    fn new() -> City {
        City {
            random: SmallRng::seed_from_u64(1),
            agenda: BTreeMap::new(),
            planned: 0,
            versions: Default::default(),
            text: vec![],
            seeded: Seeded::default(),
        }
    }

    fn plan<E: Event>(&mut self, at: Timestamp, id: E::Id, event: E) -> anyhow::Result<()> {
        self.planned += 1;
        self.agenda.insert((at, self.planned), (E::stream(id), Payload::encode(&event)?));
        Ok(())
    }

    fn plan_order(&mut self, number: u32, placed: Timestamp) -> anyhow::Result<()> {
        use {OrderEvent::*, ShipperEvent::*};
        let (order, shipper) = (numbered::<OrderId>(number), numbered(number % SHIPPERS));
        let placement = self.placement()?;
        let amount = placement.bill.total;
        let mut after =
            |time, seconds| time + TimeDelta::seconds(self.random.random_range(seconds));
        let confirmed = after(placed, 10..120);
        let ready = after(confirmed, 400..1_200);
        let picked_up = after(ready, 20..400);
        let delivered = after(picked_up, 400..1_600);

        self.plan(placed, order, OrderPlaced(Arc::new(placement)))?;
        if self.random.random_ratio(1, 30) {
            return self.plan(confirmed, order, OrderCancelled { cause: CancelCause::Customer });
        }
        let (offer, offered) = (OfferId::generate(), placed + Minutes(3));
        let (accepted, expires_at) =
            (offered + TimeDelta::seconds(8), offered + TimeDelta::seconds(20));
        self.plan(confirmed, order, OrderConfirmed { ready_at: None })?;
        self.plan(confirmed + Minutes(1), order, PreparationStarted { implied: false })?;
        self.plan(
            offered,
            shipper,
            OfferMade(Offer {
                id: offer,
                orders: vec![order],
                sequence: vec![order],
                expires_at,
                reason: Default::default(),
            }),
        )?;
        self.plan(accepted, shipper, OfferAccepted { offer, orders: vec![order] })?;
        self.plan(accepted, order, ShipperAssigned { shipper })?;
        self.plan(ready, order, OrderReady { implied: false })?;
        self.plan(picked_up, order, OrderPickedUp { occurred_at: picked_up })?;
        self.plan(picked_up, shipper, OrderCollected { order })?;
        self.plan(delivered, order, OrderDelivered { occurred_at: delivered, proof: None })?;
        self.plan(delivered, order, CashCollected { amount })?;
        self.plan(delivered, shipper, OrderReleased { order, cause: ReleaseCause::Delivered })
    }

    fn placement(&mut self) -> anyhow::Result<Placement> {
        let (random, currency) = (&mut self.random, "VND".parse::<Currency>()?);
        let dong = |amount: u32| currency.exact(amount.into()).expect("a whole amount");
        let (mut lines, mut subtotal) = (vec![], 0);
        for _ in 0..random.random_range(1..=3) {
            let (quantity, price) =
                (random.random_range(1..=3), random.random_range(25..120) * 1_000);
            let (dish, name) = (DishId::generate(), "Bún chả Hà Nội".into());
            lines.push(Line { dish, name, quantity, unit_price: dong(price), options: vec![] });
            subtotal += quantity * price;
        }
        let (fee, tax, tip) = (15_000, subtotal / 10, random.random_range(0..3) * 5_000);
        Ok(Placement {
            request: Fingerprint::generate(),
            customer: format!("customer-{}", random.random_range(0..300_000)).as_str().into(),
            restaurant: numbered::<RestaurantId>(random.random_range(0..RESTAURANTS)),
            region: Region::default(),
            pickup: Point { lat: 10.7769, lng: 106.7009 },
            distance: Meters(f64::from(random.random_range(30..600) * 10)),
            lines,
            bill: Bill {
                subtotal: dong(subtotal),
                delivery_fee: dong(fee),
                tax: dong(tax),
                tip: dong(tip),
                total: dong(subtotal + fee + tax + tip),
            },
            payment: PaymentMethod::Cash,
            preparation: Minutes(15),
            patience: Policies::default().patience,
            proof_required: false,
        })
    }

    /// No payload here has a backslash, so none needs escaping.
    fn write_until(&mut self, now: Timestamp) -> anyhow::Result<()> {
        while let Some(next) = self.agenda.first_entry().filter(|next| next.key().0 <= now) {
            let ((at, _), (stream, Payload { name, revision, data })) = next.remove_entry();
            let version = self.versions.entry(stream).or_default();
            *version += 1;
            self.seeded.events += 1;
            self.seeded.order_events += u64::from(stream.kind == StreamKind::Order);
            let (position, StreamId { kind, id }) = (self.seeded.events, stream);
            let (event, correlation) = (EventId::generate(), CorrelationId::generate());
            writeln!(
                self.text,
                "{position}\t{event}\t{id}\t{correlation}\t{at:?}\t{version}\t{revision}\t{kind}\t\
                 {TENANT}\t{name}\tsystem\t{id}\t{data}"
            )?;
        }
        Ok(())
    }
}
