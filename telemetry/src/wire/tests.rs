use schema::fleet::Fuel;
use serde_json::{Value, json};

use super::*;

const HERE: Point = Point { lat: 52.225, lng: 21.01 };
const UNIX: i64 = 1_773_476_130;

fn time() -> Timestamp {
    "2026-03-14T08:15:30Z".parse().unwrap()
}

fn here() -> Fix {
    Fix::at(time(), HERE)
}

fn fix(message: &Message) -> Result<Fix, Unusable> {
    message.reading.map(|reading| reading.fix(SpeedUnit::Knots))
}

fn with(mut message: Value, more: Value) -> Vec<u8> {
    message.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    message.to_string().into_bytes()
}

fn from_flespi(more: Value) -> Result<Fix, Unusable> {
    let base =
        json!({ "timestamp": UNIX, "position.latitude": 52.225, "position.longitude": 21.01 });
    fix(&flespi::decode(&with(base, more)).next().unwrap())
}

#[test]
fn flespi_gives_sensors_with_or_without_a_position() {
    let sensors = json!({
        "position.speed": 0, "position_direction": "87", "engine.ignition.status": true,
        "can.fuel.volume": 41.5, "fuel.consumed": 9000, "message.buffered.status": true, "din#1": [],
    });
    let expected = Fix {
        speed_kmh: Some(0.0),
        heading: Some(87.0),
        ignition: Some(true),
        fuel: Some(Fuel::Litres(41.5)),
        buffered: true,
        ..here()
    };
    assert_eq!(from_flespi(sensors), Ok(expected));
    assert_eq!(
        from_flespi(json!({ "position.valid": false, "fuel.level": 62 })),
        Ok(Fix { fuel: Some(Fuel::Percent(62.0)), ..Fix::heartbeat(time()) })
    );
}

#[test]
fn flespi_dates_a_position_when_it_was_computed_and_drops_an_old_one() {
    assert_eq!(
        from_flespi(json!({ "timestamp": UNIX + 5, "position.timestamp": UNIX })),
        Ok(here())
    );
    assert_eq!(
        from_flespi(json!({ "position.timestamp": UNIX - 600 })),
        Ok(Fix::heartbeat(time()))
    );
    assert_eq!(from_flespi(json!({ "timestamp": "2026-03-14T08:15:30" })), Ok(here()));
    let fraction = from_flespi(json!({ "timestamp": 1_773_476_130.204_5 })).unwrap();
    assert_eq!(fraction.time.timestamp_subsec_micros(), 204_500);
}

#[test]
fn a_bad_flespi_message_costs_only_itself() {
    let batch =
        br#"[7, {"ident": "a"}, {"ident": "b", "timestamp": 1773476130, "position.latitude": 1},
                     {"ident": 350000000000017, "timestamp": 1773476130, "position.speed": {}}]"#;
    let messages: Vec<_> = flespi::decode(batch).collect();
    assert_eq!(
        messages
            .iter()
            .map(|message| (message.device.as_deref(), fix(message)))
            .collect::<Vec<_>>(),
        [
            (None, Err(Unusable::Malformed)),
            (Some("a"), Err(Unusable::Time)),
            (Some("b"), Err(Unusable::Position)),
            (Some("350000000000017"), Ok(Fix::heartbeat(time()))),
        ]
    );
}

fn from_query(query: &str) -> Result<Fix, Unusable> {
    fix(&osmand::decode(query, b"", time()))
}

#[test]
fn osmand_takes_every_spelling_of_time_and_place() {
    for query in [
        "timestamp=1773476130&lat=52.225&lon=21.01",
        "timestamp=1773476130000&location=52.225,21.01",
        "timestamp=2026-03-14T10:15:30+02:00&lat=5.2225E1&lon=21.01",
        "timestamp=2026-03-14%2008:15:30&lat=52.225&lon=21.01&speed=0.0&bearing=0&accuracy=0.0",
        "lat=52.225&lon=21.01&valid=1&fuel=40",
    ] {
        assert_eq!(from_query(query), Ok(here()), "{query}");
    }
    assert_eq!(from_query("id=7"), Ok(Fix::heartbeat(time())));
    assert_eq!(from_query("lat=1&lon=1&valid=false"), Ok(Fix::heartbeat(time())));
    assert_eq!(from_query("lat={0}&lon={1}"), Err(Unusable::Position));
    assert_eq!(from_query("lat=1&lon=1&timestamp=soon"), Err(Unusable::Time));
    assert_eq!(from_query("key=secret"), Err(Unusable::Malformed));
}

#[test]
fn osmand_merges_query_and_form_and_leaves_the_speed_unit_to_the_device() {
    let message = osmand::decode("key=k&deviceid=van-7", b"lat=52.225&lon=21.01&speed=10", time());
    assert_eq!(message.device.as_deref(), Some("van-7"));
    let speed = |unit| message.reading.unwrap().fix(unit).speed_kmh;
    assert_eq!(speed(SpeedUnit::Knots), Some(18.52));
    assert_eq!(speed(SpeedUnit::MetersPerSecond), Some(36.0));
    assert_eq!(from_query("lat=1&lon=1&speed_kmh=37").unwrap().speed_kmh, Some(37.0));
}

#[test]
fn traccar_json_is_in_metres_a_second() {
    let decode = |more| {
        let location =
            with(json!({ "timestamp": "2026-03-14T08:15:30.000Z", "extras": null }), more);
        let location: Value = serde_json::from_slice(&location).unwrap();
        let body = json!({ "device_id": "van-7", "_": "&id=other&lat=1", "location": location });
        let message = osmand::decode("", body.to_string().as_bytes(), Timestamp::UNIX_EPOCH);
        assert_eq!(message.device.as_deref(), Some("van-7"));
        fix(&message)
    };
    let coords = json!({ "latitude": 52.225, "longitude": 21.01, "speed": 10, "heading": -1, "accuracy": -1 });
    assert_eq!(decode(json!({ "coords": coords })), Ok(Fix { speed_kmh: Some(36.0), ..here() }));
    assert_eq!(decode(json!({})), Ok(Fix::heartbeat(time())));
    assert_eq!(decode(json!({ "coords": coords, "mock": true })), Err(Unusable::Mocked));
}

fn owntracks_body(more: Value) -> Vec<u8> {
    with(
        json!({ "_type": "location", "tid": "v7", "tst": UNIX, "lat": 52.225, "lon": 21.01 }),
        more,
    )
}

#[test]
fn only_an_owntracks_location_is_a_fix() {
    let decode = |more| owntracks::decode(None, None, &owntracks_body(more)).as_ref().map(fix);
    let moving = Fix { speed_kmh: Some(37.0), accuracy_m: Some(6.0), ..here() };
    assert_eq!(decode(json!({ "vel": 37, "acc": 6.0 })), Some(Ok(moving)));
    assert_eq!(decode(json!({ "vel": 0 })), Some(Ok(here())));
    assert_eq!(decode(json!({ "t": "p" })), Some(Ok(Fix::heartbeat(time()))));
    assert_eq!(decode(json!({ "_type": "transition" })), None);
    assert_eq!(decode(json!({ "_type": "encrypted" })), Some(Err(Unusable::Encrypted)));
    assert_eq!(owntracks::decode(None, None, b""), None);
}

#[test]
fn an_owntracks_phone_is_named_by_headers_or_topic_but_never_by_defaults_or_initials() {
    let name =
        |user, device, more| owntracks::decode(user, device, &owntracks_body(more)).unwrap().device;
    let topic = || json!({ "topic": "owntracks/ola/van7" });
    assert_eq!(name(Some("jan"), Some("bike"), topic()).as_deref(), Some("jan/bike"));
    assert_eq!(name(Some("user"), Some("device"), topic()).as_deref(), Some("ola/van7"));
    assert_eq!(name(Some("user"), Some("device"), json!({})), None);
}
