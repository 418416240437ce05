//! Finds a route for every shipper: cheapest insertion first, then trades that lower the total.

use std::mem;

use super::{
    board::{Board, Map, Parcel},
    route::{Insertion, Pricing, Route},
};

/// How many of the nearest idle shippers, and of the nearest with work, are priced for an order.
const NEAREST_IDLE: usize = 16;
const NEAREST_ENGAGED: usize = 48;
/// How many of each kind, the cheapest, stay in the running.
const SHORTLIST: usize = 10;
/// How many of the best shippers for an order it may try to win from other orders.
const RIVALS: usize = 4;
/// A route of this many stops may also be bettered by building it anew.
const LONG_ROUTE: usize = 3;
const PASSES: usize = 2;
/// The cost of leaving an order out, which is more than any way of serving it.
const UNSERVED: f64 = 1e7;

pub struct Solution {
    /// By rider.
    pub routes: Vec<Route>,
    /// By open parcel.
    pub standings: Vec<Standing>,
}

#[derive(Debug, Clone, Default)]
pub struct Standing {
    pub rider: Option<usize>,
    /// How many riders were within reach and looked at.
    pub considered: usize,
    /// Riders who could take it, best first if there were no other open orders.
    shortlist: Vec<usize>,
}

pub fn solve(board: &Board, pricing: &Pricing) -> Solution {
    let committed: Vec<Route> = board.riders.iter().map(|rider| pricing.committed(rider)).collect();
    let mut search = Search {
        board,
        pricing,
        routes: committed.clone(),
        committed,
        standings: vec![Standing::default(); board.open().len()],
        replaced: vec![],
    };
    let mut parcels: Vec<usize> = board.open().collect();
    search.sort_by_readiness(&mut parcels);
    if !parcels.is_empty() {
        search.seed(&parcels);
    }
    for _ in 0..PASSES {
        let improvements = parcels.iter().filter(|&&parcel| search.improve(parcel)).count();
        if improvements == 0 {
            break;
        }
    }
    Solution { routes: search.routes, standings: search.standings }
}

struct Search<'a> {
    board: &'a Board<'a>,
    pricing: &'a Pricing<'a>,
    committed: Vec<Route>,
    routes: Vec<Route>,
    standings: Vec<Standing>,
    /// Routes as they were before the trade being tried, oldest first.
    replaced: Vec<(usize, Route)>,
}

impl Search<'_> {
    /// An idle rider who gets a parcel counts as engaged from then on, so that the hundredth order
    /// of a street still finds idle riders to look at.
    fn seed(&mut self, parcels: &[usize]) {
        let board = self.board;
        let riders = || board.riders.iter().enumerate();
        let mut idle: Map =
            riders().filter(|(_, rider)| rider.is_idle()).map(|(n, r)| (n, r.start)).collect();
        let mut engaged: Map = (riders().filter(|(_, rider)| !rider.is_idle()))
            .flat_map(|(n, rider)| match board.parcels[rider.fetching.clone()].last() {
                Some(parcel) => vec![(n, parcel.kitchen), (n, parcel.door)],
                None => vec![(n, rider.start)],
            })
            .collect();
        for &parcel in parcels {
            self.shortlist(parcel, [(&idle, NEAREST_IDLE), (&engaged, NEAREST_ENGAGED)]);
            self.place(parcel, None);
            if let Some(n) = self.standings[parcel].rider
                && idle.remove(n, board.riders[n].start)
            {
                engaged.insert(n, board.parcels[parcel].kitchen);
            }
        }
    }

    fn shortlist(&mut self, parcel: usize, maps: [(&Map, usize); 2]) {
        let by_cost = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let (mut shortlist, mut considered) = (vec![], 0);
        for (map, most) in maps {
            // Those who cannot take it are passed over, but the search for others must end somewhere.
            let near = map.around(self.board.parcels[parcel].kitchen).take(4 * most);
            let mut priced: Vec<_> = (near.inspect(|_| considered += 1))
                .filter_map(|n| Some((self.price(parcel, n, &self.committed[n])?.added_cost, n)))
                .take(most)
                .collect();
            priced.sort_unstable_by(by_cost);
            priced.dedup();
            shortlist.extend(priced.into_iter().take(SHORTLIST));
        }
        shortlist.sort_unstable_by(by_cost);
        let shortlist = shortlist.into_iter().map(|(_, rider)| rider).collect();
        let considered = self.board.riders.len().min(considered);
        self.standings[parcel] = Standing { rider: None, considered, shortlist };
    }

    fn price(&self, parcel: usize, n: usize, route: &Route) -> Option<Insertion> {
        let rider = &self.board.riders[n];
        if rider.has_passed(&self.board.parcels[parcel]) {
            return None;
        }
        self.pricing.insertion(rider, route, parcel)
    }

    /// Gives a parcel to one rider, or else to the cheapest. Returns what that adds to the cost.
    fn place(&mut self, parcel: usize, only: Option<usize>) -> f64 {
        let best = (self.standings[parcel].shortlist.iter())
            .filter(|&&n| only.is_none_or(|only| only == n))
            .filter_map(|&n| Some((n, self.price(parcel, n, &self.routes[n])?)))
            .min_by(|a, b| a.1.added_cost.total_cmp(&b.1.added_cost));
        self.standings[parcel].rider = best.map(|(n, _)| n);
        let Some((n, insertion)) = best else { return UNSERVED };
        self.replaced.push((n, self.routes[n].clone()));
        self.routes[n].insert(insertion);
        insertion.added_cost
    }

    /// Tries the riders who would suit a parcel better than the one that it has.
    fn improve(&mut self, parcel: usize) -> bool {
        let Standing { rider, shortlist, .. } = &self.standings[parcel];
        let better = shortlist.iter().copied().take_while(|&n| Some(n) != *rider);
        let rivals: Vec<usize> = better.take(RIVALS).collect();
        let own = rider.filter(|&n| self.routes[n].stops.len() >= LONG_ROUTE);
        rivals.into_iter().chain(own).any(|rival| self.trade(parcel, rival))
    }

    /// Empties the routes of a parcel's rider and of a rival, gives the parcel to the rival, and
    /// places the rest anew. All is put back unless the total falls.
    fn trade(&mut self, parcel: usize, rival: usize) -> bool {
        self.replaced.clear();
        let owner = self.standings[parcel].rider;
        let mut change = if owner.is_none() { -UNSERVED } else { 0.0 };
        let mut owners = vec![(parcel, owner)];
        for n in owner.filter(|&n| n != rival).into_iter().chain([rival]) {
            let route = mem::replace(&mut self.routes[n], self.committed[n].clone());
            change += self.routes[n].cost - route.cost;
            let others = route.stops.iter().map(|stop| stop.parcel).filter(|&p| p != parcel);
            owners.extend(others.filter(|p| self.board.open().contains(p)).map(|p| (p, Some(n))));
            self.replaced.push((n, route));
        }
        let mut others: Vec<usize> = owners[1..].iter().map(|&(other, _)| other).collect();
        self.sort_by_readiness(&mut others);

        const LEAST_GAIN: f64 = 1e-6;
        change += self.place(parcel, Some(rival));
        let is_better = change < -LEAST_GAIN
            && others.into_iter().all(|other| {
                change += self.place(other, None);
                change < -LEAST_GAIN
            });
        if !is_better {
            self.replaced.drain(..).rev().for_each(|(n, route)| self.routes[n] = route);
            owners.into_iter().for_each(|(parcel, rider)| self.standings[parcel].rider = rider);
        }
        is_better
    }

    /// Of those that are ready together, short rides come first.
    fn sort_by_readiness(&self, parcels: &mut [usize]) {
        parcels.sort_by(|&a, &b| {
            let (a, b) = (&self.board.parcels[a], &self.board.parcels[b]);
            let ride = |parcel: &Parcel| parcel.kitchen.meters_to(parcel.door);
            a.ready.total_cmp(&b.ready).then_with(|| ride(a).total_cmp(&ride(b)))
        });
    }
}
