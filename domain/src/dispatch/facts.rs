//! From what the aggregates know to what the planner is told.

use chrono::TimeDelta;
use schema::{OrderId, Point, ShipperId, Timestamp};

use super::Job;
use crate::{
    Versioned,
    order::Order,
    shipper::{Outcome, Shipper},
};

/// The least time before a shipper is asked again about an order.
const AFTER_DECLINING: TimeDelta = TimeDelta::minutes(5);
const AFTER_NO_ANSWER: TimeDelta = TimeDelta::minutes(1);

/// An offer that a shipper declined or left unanswered.
#[derive(Debug, Clone, Copy)]
pub struct Pass {
    shipper: ShipperId,
    at: Timestamp,
    least: TimeDelta,
}

impl Pass {
    /// Passes last longer as the order ages, so the offer works its way past any number of shippers
    /// who never answer, and still comes back to the only one there is.
    fn stands(self, waiting_since: Timestamp, now: Timestamp) -> bool {
        now < self.at + self.least.max(self.at - waiting_since)
    }
}

pub fn passes(
    shipper: &Versioned<Shipper>,
    now: Timestamp,
) -> impl Iterator<Item = (OrderId, Pass)> {
    let lapsed = shipper.offer.iter().filter(move |offer| offer.expires_at <= now);
    let settled = shipper.past_offers.iter().filter_map(|(offer, outcome)| match outcome {
        Outcome::Declined => Some((offer, AFTER_DECLINING)),
        Outcome::Expired => Some((offer, AFTER_NO_ANSWER)),
        Outcome::Accepted | Outcome::Withdrawn => None,
    });
    lapsed.map(|offer| (offer, AFTER_NO_ANSWER)).chain(settled).flat_map(|(offer, least)| {
        let pass = Pass { shipper: shipper.id, at: offer.expires_at, least };
        offer.orders.iter().map(move |&order| (order, pass))
    })
}

/// `usual` is how long the restaurant has lately taken, if that is known.
pub fn job(
    order: &Versioned<Order>,
    door: Point,
    usual: Option<TimeDelta>,
    passes: &[Pass],
    now: Timestamp,
) -> Job {
    let confirmed_at = order.confirmed_at.unwrap_or(now);
    let expected = order.promised_at.or(usual.map(|usual| confirmed_at + usual));
    let ready_at = order.ready_at.unwrap_or_else(|| match (expected, order.shipper) {
        // With nothing to go by, a shipper is sent at once.
        (_, None) => expected.unwrap_or(confirmed_at),
        // A kitchen that is late keeps its shipper, and the later it is, the later it will be.
        (_, Some(_)) => {
            let expected = expected.unwrap_or(confirmed_at + order.placement.preparation);
            expected.max(now + (now - expected) / 2)
        }
    });
    let standing = passes.iter().filter(|pass| pass.stands(confirmed_at, now));
    Job {
        id: order.id,
        restaurant: order.placement.restaurant,
        pickup: order.placement.pickup,
        door,
        placed_at: order.placed_at,
        ready_at,
        ready_is_guess: order.ready_at.or(order.promised_at).is_none(),
        passed_by: standing.map(|pass| pass.shipper).chain(order.former_shippers.clone()).collect(),
    }
}
