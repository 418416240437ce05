//! One test or more for each guard, numbered as in the manual. Guards 8 and 9 are the tracker's too.

use std::cmp::Ordering;

use schema::{
    Meters, Point,
    events::track::{AlertKind, FindingKind as Kind, TrackEvent},
    fleet::Fuel,
};

use super::{places::mission, rig::Rig, road::*};
use crate::{
    Fix, Progress,
    Quality::{self, *},
    engine::{Batch, Origin, Output},
};

const HOUR: i64 = 3600;
const SPEEDING: Kind = Kind::Alert(AlertKind::Speeding);

fn count(qualities: &[Quality], quality: Quality) -> usize {
    qualities.iter().filter(|each| **each == quality).count()
}

#[test]
fn guard_01_garbage_is_stored_but_moves_nothing() {
    let road = Road::every(10).drive(600).stand(300);
    let good = Fix::at(at(305), place(3050.0, 0.0));
    let placed = |lat, lng| Fix { position: Some(Point { lat, lng }), ..good };
    let impossible = [
        placed(0.0, 0.0),
        placed(91.0, 10.0),
        placed(60.0, f64::NAN),
        Fix { speed_kmh: Some(301.0), ..good },
        Fix { time: at(300 + HOUR + 1), ..good },
        Fix { time: at(-31 * 24 * HOUR), ..good },
    ];
    for garbage in impossible {
        let mut rig = Rig::new();
        rig.now = at(300);
        assert_eq!(rig.send(&[garbage, good]).len(), 2);
        let filtered = rig.history.iter().filter(|it| it.quality == Filtered);
        assert!(filtered.map(|it| it.fix.order(&garbage.normalised())).eq([Ordering::Equal]));
    }
    for garbage in impossible.into_iter().chain([placed(-60.0, 10.0)]) {
        let mut rig = Rig::new();
        rig.follow(&road.fixes[..31]);
        assert_eq!(rig.send(&[garbage]), [Filtered], "{garbage:?}");
        rig.follow(&road.fixes[31..]);
        rig.sweep_after(2 * HOUR);
        rig.engine.replay_from(None);
        rig.reconcile();
        assert_eq!(rig.spans(Kind::Trip), [(0, Some(600))], "{garbage:?}");
        assert_eq!(rig.spans(Kind::Stop), [(600, None)], "{garbage:?}");
        assert_near(rig.distance(), 6000.0, 1.0);
    }
}

#[test]
fn guard_01_a_wrong_first_fix_is_overruled_whether_driving_or_parked() {
    let wrong = |road: Road| {
        road.map(|second, fix| {
            fix.position = fix.position.filter(|_| second > 0).or(Some(place(0.0, 9e5)))
        })
    };
    assert_near(wrong(Road::every(10).drive(600)).trace().distance().0, 5900.0, 1.0);
    assert_near(wrong(Road::every(10).stand(300).drive(600)).trace().distance().0, 6000.0, 1.0);
}

#[test]
fn guard_01_a_fix_from_the_near_future_waits_for_its_time() {
    let road = Road::every(10).drive(600).stand(300);
    let mut rig = Rig::new();
    rig.follow(&road.fixes[..10]);
    assert_eq!(rig.send(&[road.fixes[40]]), [Filtered]);
    assert_eq!(rig.follow(&road.fixes[10..30]), [Moving; 20]);
    rig.follow(&road.fixes[30..]);
    rig.reconcile();
    assert_near(rig.distance(), 6000.0, 1.0);
}

#[test]
fn guard_01_a_clock_that_is_always_ahead_is_believed() {
    let mut rig = Rig::new();
    for fix in Road::every(10).drive(600).stand(300).fixes {
        rig.now = fix.time - chrono::TimeDelta::minutes(10);
        rig.send(&[fix]);
    }
    assert_eq!(rig.spans(Kind::Stop), [(600, None)]);
    rig.reconcile();
    assert_eq!(rig.spans(Kind::Trip), [(0, Some(600))]);
}

#[test]
fn guard_01_an_import_has_no_age_limit_and_no_flood_limit() {
    let mut rig = Rig::new();
    rig.now = at(400 * 24 * HOUR);
    let qualities = rig.send_as(Origin::Import, &Road::every(1).drive(600).stand(300).fixes);
    assert_eq!(count(&qualities, Moving) + count(&qualities, Jitter), 901);
    assert!(rig.standing.values().all(|record| record.found_late));
    assert_near(rig.distance(), 6000.0, 1.0);
}

#[test]
fn guard_02_a_flood_runs_its_first_500_and_the_rest_later() {
    let mut fixes = Road::every(1).drive(600).stand(200).fixes;
    fixes.reverse();
    let mut rig = Rig::new();
    rig.now = at(800);
    let qualities = rig.send(&fixes);
    assert_eq!(qualities[500..], [RateLimited; 301]);
    assert_eq!((count(&qualities, RateLimited), rig.spans(Kind::Stop)), (301, vec![]));
    rig.reconcile();
    assert_eq!(rig.spans(Kind::Trip), [(0, Some(600))]);
}

#[test]
fn guard_03_a_late_fix_changes_nothing_live_and_counts_in_the_end() {
    let mut rig = Rig::new();
    rig.follow(&Road::every(10).drive(300).stand(300).drive(300).stand(300).fixes);
    let (before, published) = (rig.standing.clone(), rig.events.len());
    assert_eq!(rig.send(&[Fix::at(at(705), place(4050.0, 120.0))]), [Late]);
    assert_eq!(rig.standing, before);

    rig.reconcile();
    let [TrackEvent::HistoryReconciled { superseded, records, .. }] = &rig.events[published..]
    else {
        panic!("{:?}", &rig.events[published..])
    };
    assert_eq!((superseded.len(), records.len()), (0, 1));
    assert!(before.contains_key(&records[0].id));
    assert_near(rig.distance(), 6160.0, 1.0);
}

#[test]
fn guard_04_any_message_closes_a_gap() {
    let garbage = Fix::at(at(900), Point { lat: 0.0, lng: 0.0 });
    for message in [garbage, Fix::at(at(5), place(50.0, 0.0)), Fix::at(at(0), place(0.0, 0.0))] {
        let mut rig = Rig::new();
        rig.follow(&Road::every(10).drive(300).fixes);
        rig.sweep_after(600);
        assert_eq!(rig.spans(Kind::Gap), [(300, None)]);
        rig.send(&[message]);
        assert_eq!(rig.spans(Kind::Gap), [(300, Some(900))]);
    }
}

#[test]
fn guard_05_a_dump_raises_nothing_live_and_is_found_late() {
    let road = Road::every(10).drive(100).stand(300).go(100, (0.0, 37.0)).drive(100);
    for (buffered, arrival) in [(true, 600), (false, 600 + 16 * 60)] {
        let mut rig = Rig::with(mission(vec![], &[]));
        rig.now = at(arrival);
        let qualities = rig.send(&road.clone().map(|_, fix| fix.buffered = buffered).fixes);
        assert_eq!(qualities, [Buffered; 61]);
        assert!(rig.standing.values().all(|record| record.finding.kind() == Kind::Trip));
        assert!(!rig.standing.is_empty());

        rig.reconcile();
        assert_eq!(rig.spans(Kind::Stop), [(100, Some(400))]);
        let alert = rig.standing.values().find(|record| record.finding.kind() == SPEEDING);
        assert!(alert.unwrap().found_late);
    }
}

#[test]
fn guard_06_speed_is_normal_elevated_speeding_or_filtered() {
    let verdict = |kmh: f64, limit| {
        let mut rig = Rig::new();
        rig.rules.settings.speed_limit_kmh = limit;
        let trace = Road::every(10).east(100, kmh / 3.6).trace_with(&rig.rules);
        let elevated = trace.trips().any(|trip| trip.elevated_seconds > 0);
        (elevated, trace.alerts().count(), trace.fixes[5].1)
    };
    assert_eq!(verdict(89.0, 120.0), (false, 0, Moving));
    assert_eq!(verdict(119.0, 120.0), (true, 0, Moving));
    assert_eq!(verdict(121.0, 120.0), (true, 1, Moving));
    assert_eq!(verdict(89.0, 80.0), (false, 1, Moving));
    assert_eq!(verdict(301.0, 120.0), (false, 0, Filtered));
}

#[test]
fn guard_07_a_repeated_batch_changes_nothing_and_a_partly_new_one_counts() {
    let mut fixes = Road::every(10).drive(300).stand(300).fixes;
    fixes.insert(0, Fix::heartbeat(at(-40 * 24 * HOUR)));
    let mut rig = Rig::new();
    rig.now = at(600);
    rig.send(&fixes[..20]);
    let published = rig.events.len();
    assert_eq!(rig.send(&fixes[..20]), []);
    assert_eq!((rig.reconcile(), rig.events.len()), (0, published));
    assert_eq!(rig.send(&fixes[10..]).len(), fixes.len() - 20);
    assert_near(rig.distance(), 3000.0, 1.0);
}

#[test]
fn guard_07_of_two_fixes_with_one_time_the_more_accurate_counts() {
    let sharp = Road::every(10).drive(300).stand(300).map(|_, fix| fix.accuracy_m = Some(5.0));
    let mut rig = Rig::new();
    rig.follow(&sharp.fixes[..10]);
    rig.follow(&[Fix { accuracy_m: Some(90.0), ..Fix::at(at(100), place(1000.0, 90.0)) }]);
    rig.follow(&sharp.fixes[10..]);
    assert!(rig.distance() > 3050.0);
    rig.reconcile();
    assert_near(rig.distance(), 3000.0, 1.0);
}

#[test]
fn guard_09_a_second_batch_in_one_commit_sees_the_first() {
    let (mut rig, fixes) = (Rig::new(), Road::every(10).drive(300).fixes);
    let mut output = Output::default();
    for part in [&fixes[..20], &fixes[10..]] {
        let batch = Batch::new(part.to_vec(), Origin::Tracker, at(300));
        rig.engine.receive(&rig.rules, &batch, &[], &mut output);
    }
    assert_eq!((output.recorded.len(), rig.engine.doubted_from()), (fixes.len(), None));
}

#[test]
fn guard_10_timer_and_fix_close_a_trip_once_between_them() {
    let road = Road::every(10).drive(300).stand(20).silent(HOUR, 0.0).stand(10);
    let (last, before) = road.fixes.split_last().unwrap();
    let closings = |swept: bool| {
        let mut rig = Rig::new();
        rig.follow(before);
        if swept {
            rig.sweep_after(600);
            assert_eq!(rig.spans(Kind::Trip), [(0, Some(300))]);
            rig.sweep_after(600);
        }
        rig.follow(&[*last]);
        rig.events.retain(|event| matches!(event, TrackEvent::FindingClosed { .. }));
        rig.events
    };
    assert_eq!(closings(true).len(), 1);
    assert_eq!(closings(true), closings(false));
}

#[test]
fn guard_11_a_closed_trip_takes_no_more_and_no_distance_is_lost() {
    let road = Road::every(10).drive(300).stand(20).drive(300).stand(300);
    let mut rig = Rig::new();
    rig.follow(&road.fixes[..33]);
    rig.sweep_after(600);
    let closed = rig.found(Kind::Trip);
    rig.send(&road.fixes[33..]);
    assert_eq!(rig.found(Kind::Trip)[0], closed[0]);
    assert_near(rig.distance(), 6000.0, 1.0);

    // The tracker was only held up, and that halt was no stop after all.
    rig.reconcile();
    assert_eq!(rig.spans(Kind::Trip), [(0, Some(620))]);
    assert_near(rig.distance(), 6000.0, 1.0);
}

#[test]
fn guard_12_one_gap_opens_after_the_grace_and_later_when_parked() {
    let mut driving = Rig::new();
    driving.follow(&Road::every(10).drive(300).fixes);
    driving.sweep_after(359);
    assert_eq!(driving.spans(Kind::Gap), []);
    driving.sweep_after(1);
    assert_eq!(driving.spans(Kind::Gap), [(300, None)]);
    let published = driving.events.len();
    driving.sweep_after(120);
    assert_eq!(driving.events.len(), published);

    let mut parked = Rig::new();
    parked.follow(&Road::every(10).stand(300).fixes);
    parked.sweep_after(2 * HOUR);
    assert_eq!(parked.spans(Kind::Gap), []);
    parked.sweep_after(60);
    assert_eq!(parked.spans(Kind::Gap), [(300, None)]);
}

#[test]
fn guard_12_our_own_downtime_is_no_silence() {
    for (standing, due) in [(0, Kind::Gap), (20, Kind::Stop)] {
        let mut rig = Rig::new();
        rig.follow(&Road::every(10).drive(300).stand(standing).fixes);
        rig.now = at(5 * HOUR);
        rig.restart();
        rig.sweep_after(300);
        assert_eq!(rig.spans(due), []);
        rig.sweep_after(60);
        assert_eq!(rig.spans(due), [(300, None)]);
    }
}

#[test]
fn guard_13_a_trip_silent_for_two_days_ends_at_its_last_fix() {
    let road = Road::every(10).drive(100).go(100, (0.0, 10.0));
    let mut rig = Rig::with(mission(vec![], &[]));
    rig.follow(&road.fixes);
    rig.sweep_after(47 * HOUR);
    assert_eq!(rig.spans(Kind::Trip), [(0, None)]);
    assert_near(rig.distance(), 2000.0, 1.0);
    rig.sweep_after(2 * HOUR);
    assert_eq!(rig.spans(Kind::Trip), [(0, Some(200))]);
    assert!(matches!(rig.spans(Kind::Deviation)[..], [(_, Some(200))]));
    assert!(!rig.engine.is_awake(&rig.rules));

    rig.follow(&road.silent(50 * HOUR, 50_000.0).drive(110).stand(300).fixes[21..]);
    assert_eq!(rig.spans(Kind::Trip).len(), 2);
    assert_near(rig.distance(), 3000.0, 1.0);
}

#[test]
fn guard_14_a_fix_is_recorded_complete_and_few_save_the_engine() {
    let mut rig = Rig::with(mission(vec![circle(1, 0.0, 50.0), circle(2, 9e4, 50.0)], &[1, 2]));
    let (mut saves, mut recorded) = (0, Vec::new());
    for fix in Road::every(1).drive(1000).fixes {
        let (batch, mut output) =
            (Batch::new(vec![fix], Origin::Tracker, fix.time), Output::default());
        rig.engine.receive(&rig.rules, &batch, &[], &mut output);
        saves += usize::from(output.save);
        recorded.extend(output.recorded);
    }
    assert_eq!(recorded[700].progress, Some(Progress { segment: 1, along: Some(Meters(7000.0)) }));
    assert!(saves <= 12, "{saves} saves");
}

#[test]
fn guard_15_an_oscillating_sensor_is_one_alert_until_it_settles() {
    for swing in [10, 150] {
        let road = Road::every(10).stand(5 * HOUR).map(|second, fix| {
            let level = match second / HOUR {
                0 | 1 if second / swing % 2 == 1 => 20.0,
                0..=3 => 60.0,
                _ => 95.0,
            };
            fix.fuel = Some(Fuel::Percent(level));
        });
        let found = alerts(&road.trace());
        let fault = found.iter().position(|kind| *kind == AlertKind::SensorFaultSuspected);
        assert!(fault.is_some_and(|before| before <= 20), "{found:?}");
        assert_eq!(found[fault.unwrap() + 1..], [AlertKind::Refuel], "swinging every {swing} s");
    }
}
