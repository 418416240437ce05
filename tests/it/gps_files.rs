//! `waybill trace` and `waybill import`, as a user runs them.

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::process::Command;

use crate::harness::{App, TENANT, drive, eventually, text, waybill};

/// Two vans a year ago, newest row first, as a European spreadsheet saves them. One drives 2 km and
/// the other 3 km.
fn spreadsheet() -> NamedTempFile {
    let start = "2025-03-14T08:00:00Z".parse().unwrap();
    let day =
        |van, speed| drive(van, start, &[(300, 0.0, 0.0), (200, speed, 0.0), (300, 0.0, 0.0)]);
    let mut rows = String::from("Fleet report\n\nVehicle;Date;Time;Latitude;Longitude\n");
    for fix in [day("van-1", 10.0), day("van-2", 15.0)].concat().iter().rev() {
        let time =
            schema::Timestamp::from_timestamp_secs(fix["timestamp"].as_i64().unwrap()).unwrap();
        let place =
            format!("{};{}", fix["position.latitude"], fix["position.longitude"]).replace('.', ",");
        rows += &format!("{};14.03.2025;{};{place}\n", text(&fix["ident"]), time.time());
    }
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, rows + "Total;;;;\n").unwrap();
    file
}

/// What it printed: on standard output if it succeeded, and else on standard error.
async fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

async fn trace(file: &NamedTempFile, flag: &str) -> Value {
    serde_json::from_str(&run(waybill(&["trace", flag]).arg(file.path())).await.unwrap()).unwrap()
}

#[tokio::test]
async fn trace_reports_each_vehicle_as_a_table_as_json_and_as_geojson() {
    let file = spreadsheet();
    let report = trace(&file, "--json").await;
    assert_eq!(
        (&report["fixes"], &report["skipped"]["first"]),
        (&json!(162), &json!(["line 166: no time"]))
    );
    assert!((report["distance_m"].as_f64().unwrap() - 5000.0).abs() < 50.0, "{report}");
    assert_eq!(
        [&report["trips"][0]["vehicle"], &report["trips"][1]["vehicle"]],
        ["van-1", "van-2"]
    );

    let map = trace(&file, "--geojson").await;
    let shapes: Vec<_> = map["features"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| text(&it["geometry"]["type"]))
        .collect();
    assert_eq!(shapes, ["LineString", "Point", "Point"].repeat(2));

    let table = run(waybill(&["trace"]).arg(file.path())).await.unwrap();
    assert!(
        table.contains("2025-03-14 08:05:00    0:03:20  trip       2.00 km, mean 36 km/h"),
        "{table}"
    );
}

#[tokio::test]
async fn an_import_gives_the_trips_that_trace_does_and_a_second_changes_nothing() {
    let (app, file) = (App::start().await, spreadsheet());
    let van = app.vehicle("van-1").await;
    let import = async |flags: &[&str]| {
        run(app.sandbox.waybill(&["import", "--tenant", TENANT]).arg(file.path()).args(flags)).await
    };
    let refusals: [(&[&str], &str); 3] = [
        (&[], "pass --time-zone"),
        (&["--time-zone", "UTC"], "\"van-2\" is no vehicle's id or device ident"),
        (&["--time-zone", "UTC", "--vehicle", "van-1"], "several vehicles"),
    ];
    for (flags, cause) in refusals {
        let refusal = import(flags).await.unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }

    let flags = ["--time-zone", "UTC", "--register"];
    assert_eq!(import(&flags).await.unwrap(), "imported fixes: 162, vehicles: 2\n");
    let trips = async || {
        app.list("trips(vehicleId: $id)", &van, "id startedAt endedAt distanceMeters foundLate")
            .await
    };
    let trip = eventually("the trip is found", async || {
        trips().await.pop().filter(|trip| trip["endedAt"].is_string())
    })
    .await;
    let traced = &trace(&file, "--json").await["trips"][0];
    assert_eq!(
        [&trip["startedAt"], &trip["endedAt"], &trip["foundLate"]],
        [&traced["started_at"], &traced["ended_at"], &json!(true)]
    );
    assert!(
        (trip["distanceMeters"].as_f64().unwrap() - traced["distance_m"].as_f64().unwrap()).abs()
            < 0.1
    );

    import(&flags).await.unwrap();
    app.settle_fixes().await;
    assert_eq!(trips().await, [trip]);
    assert_eq!(app.positions(&van, "time").await.len(), 81);
    assert_eq!(
        app.admin().ok("{ vehicles { nodes { name } } }", json!({})).await["nodes"],
        json!([{ "name": "van-1" }, { "name": "van-2" }])
    );
}
