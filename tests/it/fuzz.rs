//! Damaged cursors, through their decoders and on into the queries. `./dev fuzz` runs it for long.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use chrono::TimeDelta;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;

use crate::harness::{App, drive};

/// Each piece of a cursor: as it should be, or at the edge of its type.
const NUMBER: &str = "[0-9]{1,3}|-?[0-9]{1,20}|-?922337203685477580[78]|1844674407370955161[56]";
const DATE: &str = "(202[56]|[0-9]{4}|[-+][0-9]{4,6}|[-+]26214[23])-(0[1-9]|12)-(01|1[56]|31)";
const CLOCK: &str = "(00|05|23):(00|59):(00|59|60)(\\.[0-9]{1,12})?(Z|[-+](00|23):59)";
const ID: &str = "[0f]{8}(-[0f]{4}){3}-[0-9a-f]{12}";

/// Every list, with the shape of its key.
const LISTS: [(&str, &str); 19] = [
    ("orders(", "NUMBER"),
    ("orders(oldestFirst: true", "NUMBER"),
    ("restaurants(", "NUMBER"),
    ("restaurantsNear(location: { lat: 10.78, lng: 106.7 }", r#"[NUMBER,"ID"]"#),
    ("shippers(", "NUMBER"),
    ("offerHistory(", "NUMBER"),
    ("grants(", "NUMBER"),
    (r#"breakdown(from: "2026-03-01", to: "2026-03-31", by: SHIPPER"#, r#"[NUMBER,"ID"]"#),
    (r#"statements(from: "2026-03-01", to: "2026-03-31", of: RESTAURANT"#, r#"[NUMBER,"ID"]"#),
    ("vehicles(", "NUMBER"),
    ("missions(vehicleId: VAN", "NUMBER"),
    ("waypoints(", r#""ID""#),
    ("corridors(", r#""ID""#),
    ("trips(vehicleId: VAN", r#"["DATETCLOCK","ID"]"#),
    ("alerts(", r#"["DATETCLOCK","ID"]"#),
    ("positions(vehicleId: VAN", r#"["DATETCLOCK",NUMBER]"#),
    (r#"dailyTotals(firstDay: "2026-03-16""#, r#"["DATE","ID"]"#),
    ("events(", "NUMBER"),
    ("events(", "NUMBER/ID"),
];

/// A list, and a cursor that has its shape, and sometimes a scratch.
fn list_and_cursor() -> impl Strategy<Value = (&'static str, String)> {
    let scratch = prop::option::weighted(0.25, (any::<prop::sample::Index>(), ".{0,2}"));
    let pieces = (NUMBER, DATE, CLOCK, ID);
    (select(&LISTS), pieces, scratch).prop_map(|((list, shape), pieces, scratch)| {
        let (number, date, clock, id) = pieces;
        let key = shape.replace("NUMBER", &number).replace("DATE", &date);
        let key = key.replace("CLOCK", &clock).replace("ID", &id);
        let mut cursor = if list == "events(" { key } else { BASE64.encode(key) };
        if let Some((place, patch)) = scratch {
            let place = place.index(cursor.len());
            cursor.replace_range(place..=place, &patch);
        }
        (list, cursor)
    })
}

#[test]
fn cursors() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _inside = runtime.enter();
    let (app, van) = runtime.block_on(async {
        let app = App::start().await;
        app.evening().await;
        let van = app.vehicle("van").await;
        app.live_through(&drive("van", app.now(), &[(300, 10.0, 0.0)])).await;
        app.pass(TimeDelta::minutes(10)).await;
        (app, format!("{van:?}"))
    });
    let config = ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    // Several take turns, since each has a rate limit.
    let admins: Vec<_> = (0..20).map(|n| app.user(schema::Role::Admin, &n.to_string())).collect();
    proptest!(config, |((list, cursor) in list_and_cursor(), admin in 0..admins.len())| {
        let list = list.replace("VAN", &van);
        let query = format!("query($after: String) {{ {list}, after: $after) {{ __typename }} }}");
        let page = runtime.block_on(admins[admin].attempt(&query, json!({ "after": cursor })));
        if let Err(refusal) = page {
            prop_assert_eq!(&refusal["field"], "after", "{}", refusal);
        }
    });
}
