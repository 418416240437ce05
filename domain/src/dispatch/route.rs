//! One shipper's coming trips, and what they cost. The unit is a minute of one customer's wait.

use std::collections::HashMap;

use super::{
    MAX_STOPS,
    board::{Board, Minutes, Rider, Spot},
    zones::Zones,
};

/// What a minute of a shipper's time is worth to orders not yet placed, at a load of 1.
const SHIPPER_MINUTE: f64 = 0.1;
/// What a minute on the road costs besides.
const RIDING_MINUTE: f64 = 0.045;
/// How much of the way back to the centre of demand a trip is charged with.
const WAY_BACK: f64 = 0.65;
/// A minute's wait costs double once the food is this old, so that no order starves.
const PATIENCE: f64 = 120.0;
/// Food that has stood this long stops counting on shippers who are said to be nearly done.
const TRUST: f64 = 15.0;

/// A drop-off. Neighbours with the same `trip` are picked up together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stop {
    pub parcel: usize,
    trip: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Route {
    pub stops: Vec<Stop>,
    pub cost: f64,
}

/// A way to add a parcel to a route.
#[derive(Debug, Clone, Copy)]
pub struct Insertion {
    at: usize,
    stop: Stop,
    pub added_cost: f64,
}

impl Route {
    pub fn insert(&mut self, insertion: Insertion) {
        self.stops.insert(insertion.at, insertion.stop);
        self.cost += insertion.added_cost;
    }
}

/// One visit to a kitchen, and the doors after it.
#[derive(Debug, Clone, Copy)]
pub struct Trip<'a> {
    pub stops: &'a [Stop],
    /// The last moment to set off without delaying the pickup.
    pub leave: Minutes,
    pub pickup: Minutes,
    pub end: Minutes,
    pub last_door: Spot,
    meters: f64,
    /// The cost of its customers' waiting.
    waiting: f64,
}

pub fn trips<'a>(
    board: &Board,
    rider: &Rider,
    stops: &'a [Stop],
) -> impl Iterator<Item = Trip<'a>> {
    let (mut here, mut clock) = (rider.start, rider.free);
    stops.chunk_by(|a, b| a.trip == b.trip).map(move |stops| {
        let parcels = || stops.iter().map(|stop| &board.parcels[stop.parcel]);
        let kitchen = board.parcels[stops[0].parcel].kitchen;
        let lead = rider.ride(here, kitchen) + board.half_pickup;
        let pickup = parcels().map(|parcel| parcel.ready).fold(clock + lead, f64::max);
        let (is_busy_first, mut meters, mut waiting) = (clock > 0.0, here.meters_to(kitchen), 0.0);
        (here, clock) = (kitchen, pickup + board.half_pickup);
        for parcel in parcels() {
            clock += rider.ride(here, parcel.door) + board.half_dropoff;
            let age = clock - parcel.ready;
            waiting += age + age * age / (2.0 * PATIENCE);
            if is_busy_first {
                waiting += (-parcel.ready - TRUST).max(0.0);
            }
            meters += here.meters_to(parcel.door);
            (here, clock) = (parcel.door, clock + board.half_dropoff);
        }
        Trip { stops, leave: pickup - lead, pickup, end: clock, last_door: here, meters, waiting }
    })
}

pub struct Pricing<'a> {
    board: &'a Board<'a>,
    shipper_minute: f64,
    /// For each parcel, the centre of the demand around its kitchen.
    hubs: Vec<Spot>,
}

impl<'a> Pricing<'a> {
    pub fn new(board: &'a Board, zones: &Zones) -> Pricing<'a> {
        let mut known = HashMap::new();
        let hubs = board.parcels.iter().map(|parcel| {
            *known.entry(parcel.job.restaurant).or_insert_with(|| zones.hub(parcel.kitchen))
        });
        let hubs = hubs.collect();
        Pricing { board, shipper_minute: SHIPPER_MINUTE * board.load(), hubs }
    }

    /// The route with only what the shipper is already fetching.
    pub fn committed(&self, rider: &Rider) -> Route {
        let mut stops: Vec<Stop> = vec![];
        for parcel in rider.fetching.clone() {
            let along = stops.last().filter(|last| self.same_kitchen(last.parcel, parcel));
            stops.push(Stop { parcel, trip: along.map_or(parcel, |last| last.trip) });
        }
        Route { cost: self.cost(rider, &stops), stops }
    }

    /// The cheapest way to add a parcel: on a trip of its own, or on one from the same kitchen.
    pub fn insertion(&self, rider: &Rider, route: &Route, parcel: usize) -> Option<Insertion> {
        let stops = &route.stops;
        if stops.len() >= MAX_STOPS as usize {
            return None;
        }
        let is_open = |stop: &Stop| self.board.open().contains(&stop.parcel);
        let after_fetching = stops.iter().rposition(|stop| !is_open(stop)).map_or(0, |at| at + 1);
        let own_trip = stops.iter().map(|stop| stop.trip + 1).max().unwrap_or(0);
        let mut best: Option<Insertion> = None;
        for at in 0..=stops.len() {
            let (before, after) = (stops[..at].last(), stops.get(at));
            let is_between_trips = before.zip(after).is_none_or(|(a, b)| a.trip != b.trip);
            let joinable = |stop: &&Stop| self.same_kitchen(stop.parcel, parcel);
            let choices = [
                (is_between_trips && at >= after_fetching).then_some(own_trip),
                before.filter(joinable).map(|stop| stop.trip),
                after.filter(joinable).filter(|_| is_between_trips).map(|stop| stop.trip),
            ];
            for stop in choices.into_iter().flatten().map(|trip| Stop { parcel, trip }) {
                let mut longer = [stop; MAX_STOPS as usize];
                longer[..at].copy_from_slice(&stops[..at]);
                longer[at + 1..=stops.len()].copy_from_slice(&stops[at..]);
                let added_cost = self.cost(rider, &longer[..=stops.len()]) - route.cost;
                if added_cost < best.map_or(f64::INFINITY, |best| best.added_cost) {
                    best = Some(Insertion { at, stop, added_cost });
                }
            }
        }
        best
    }

    fn same_kitchen(&self, a: usize, b: usize) -> bool {
        self.board.parcels[a].job.restaurant == self.board.parcels[b].job.restaurant
    }

    /// Infinite if the shipper cannot do it.
    fn cost(&self, rider: &Rider, stops: &[Stop]) -> f64 {
        let Some(last) = stops.last() else { return 0.0 };
        let (mut cost, mut end, mut here) = (0.0, rider.free, rider.start);
        for trip in trips(self.board, rider, stops) {
            let is_new = trip.stops.iter().any(|stop| self.board.open().contains(&stop.parcel));
            let fits = trip.stops.len() <= rider.courier.shift.capacity as usize;
            if is_new && (trip.pickup > rider.off || !fits) {
                return f64::INFINITY;
            }
            cost += trip.waiting + RIDING_MINUTE * trip.meters / rider.meters_per_minute;
            (end, here) = (trip.end, trip.last_door);
        }
        // A shipper is of use again once back near the demand, and of none after the shift.
        let of_use = |from: Spot, at: Minutes| {
            let way_back = from.meters_to(self.hubs[last.parcel]) / rider.meters_per_minute;
            (at + WAY_BACK * way_back).min(rider.off)
        };
        cost + self.shipper_minute * (of_use(here, end) - of_use(rider.start, rider.free))
    }
}
