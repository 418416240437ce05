//! The checker passes a sound history, and fails it for each guarantee that is broken.

use std::time::Duration;

use chaos::{
    check::{Violation, violations},
    facts::{Fix, Kept, Logged, Recovery, Reply, State, Step, Told},
};
use schema::{
    OrderId, ShipperId, Timestamp, VehicleId, Version,
    events::order::OrderStatus::{self, *},
};

const ORDER: OrderId = OrderId::from_u128(1);
const ANA: ShipperId = ShipperId::from_u128(2);
const BEN: ShipperId = ShipperId::from_u128(3);
const FIX: Fix = (VehicleId::from_u128(4), Timestamp::UNIX_EPOCH);
const LIMIT: Duration = Duration::from_secs(15);

/// Ana accepts the order, the dispatcher gives it to Ben, and he delivers it and takes the cash.
const HISTORY: [(OrderStatus, Option<ShipperId>); 9] = [
    (Placed, None),
    (Confirmed, None),
    (Confirmed, Some(ANA)),
    (Confirmed, Some(BEN)),
    (Preparing, Some(BEN)),
    (ReadyForPickup, Some(BEN)),
    (PickedUp, Some(BEN)),
    (Delivered, Some(BEN)),
    (Delivered, Some(BEN)),
];

fn state(version: i32) -> State {
    let (status, shipper) = HISTORY[version as usize - 1];
    State { version: Version(version), status, shipper }
}

fn reply(step: Step, version: i32) -> Reply {
    let State { version, status, .. } = state(version);
    Reply { step, order: ORDER, version, status, took: Duration::ZERO }
}

/// What the checker finds in the sound history, once it has been spoiled.
fn found(spoil: impl FnOnce(&mut Told, &mut Kept)) -> Vec<Violation> {
    let mut told = Told {
        replies: vec![
            reply(Step::Place, 1),
            reply(Step::Accept(ANA), 3),
            reply(Step::Assign, 4),
            reply(Step::PickUp(BEN), 7),
            reply(Step::Deliver(BEN), 9),
        ],
        heard: [(ORDER, (2..=8).map(state).collect())].into(),
        fixes: vec![FIX],
        recoveries: vec![Recovery { fault: "kill-node", took: LIMIT, allowed: LIMIT }],
        ..Told::default()
    };
    let logged = Logged { customer: "eva".into(), states: (1..=9).map(state).collect() };
    let mut kept = Kept {
        logged: [(ORDER, logged)].into(),
        published: [ORDER].into(),
        listed: [(ORDER, Version(9))].into(),
        fixes: vec![FIX],
    };
    spoil(&mut told, &mut kept);
    let mut found = violations(&told, &kept);
    found.dedup();
    found
}

fn logged(kept: &mut Kept) -> &mut Vec<State> {
    &mut kept.logged.get_mut(&ORDER).unwrap().states
}

#[test]
fn a_sound_history_passes() {
    assert_eq!(found(|_, _| {}), []);
}

#[test]
fn what_was_kept_but_never_acknowledged_is_no_violation() {
    assert_eq!(found(|told, _| *told = Told::default()), []);
}

#[test]
fn an_order_missing_from_the_log_the_topic_or_the_view_fails() {
    assert_eq!(found(|_, kept| kept.logged.clear()), [Violation::OrderLost(ORDER)]);
    assert_eq!(found(|_, kept| kept.published.clear()), [Violation::NotPublished(ORDER)]);
    assert_eq!(found(|_, kept| kept.listed.clear()), [Violation::NotListed(ORDER)]);
    let stale = found(|_, kept| kept.listed = [(ORDER, Version(8))].into());
    assert_eq!(stale, [Violation::NotListed(ORDER)]);
}

#[test]
fn an_acknowledged_change_that_is_gone_or_different_fails() {
    let lost = [Violation::ChangeLost(ORDER, Version(9))];
    assert_eq!(found(|_, kept| logged(kept).truncate(8)), lost);
    assert_eq!(found(|told, _| told.replies[4].status = Failed), lost);
}

#[test]
fn two_orders_for_one_key_fail() {
    let twin = OrderId::from_u128(9);
    let doubled = found(|_, kept| _ = kept.logged.insert(twin, kept.logged[&ORDER].clone()));
    assert_eq!(doubled, [Violation::OrderDoubled(ORDER, twin)]);
}

#[test]
fn two_shippers_on_one_order_fail() {
    let both_accept = found(|told, _| told.replies[2].step = Step::Accept(BEN));
    assert_eq!(both_accept, [Violation::DoubleAssignment(ORDER, BEN)]);
    let the_wrong_one_picks_up = found(|told, _| told.replies[3].step = Step::PickUp(ANA));
    assert_eq!(the_wrong_one_picks_up, [Violation::DoubleAssignment(ORDER, ANA)]);
}

#[test]
fn a_subscriber_who_does_not_hear_each_change_once_and_in_order_fails() {
    let hearings: [(&str, &[i32]); 6] = [
        ("out of order", &[2, 3, 4, 6, 5, 7, 8]),
        ("a hole", &[2, 3, 5, 6, 7, 8]),
        ("a repeat", &[2, 3, 3, 4, 5, 6, 7, 8]),
        ("a step back", &[5, 4, 5, 6, 7, 8]),
        ("no end", &[2, 3, 4, 5, 6, 7]),
        ("nothing", &[]),
    ];
    for (flaw, versions) in hearings {
        let heard = versions.iter().copied().map(state).collect();
        let found = found(|told, _| told.heard = [(ORDER, heard)].into());
        assert_eq!(found, [Violation::Misheard(ORDER)], "{flaw}");
    }
    assert_eq!(found(|told, _| told.heard.clear()), [Violation::Misheard(ORDER)]);
}

#[test]
fn a_fix_that_is_lost_or_doubled_fails() {
    assert_eq!(found(|_, kept| kept.fixes.clear()), [Violation::FixLost(FIX)]);
    assert_eq!(found(|_, kept| kept.fixes.push(FIX)), [Violation::FixDoubled(FIX)]);
}

#[test]
fn a_slow_recovery_fails() {
    let took = LIMIT + Duration::from_millis(1);
    let slow = found(|told, _| told.recoveries[0].took = took);
    assert_eq!(slow, [Violation::SlowRecovery("kill-node", took)]);
}

#[test]
fn a_surprise_to_a_client_fails() {
    let surprised = found(|told, _| told.surprises.push("NOT_FOUND".into()));
    assert_eq!(surprised, [Violation::Surprise("NOT_FOUND".into())]);
}
