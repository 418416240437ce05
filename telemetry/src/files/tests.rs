use schema::{Point, Timestamp, VehicleId, fleet::Fuel};

use super::*;
use crate::{Quality, Recorded};

pub const CLEAN: &str = "time,lat,lng,speed_kmh\n\
                     2026-03-14T08:15:30Z,52.225,-21.01,36\n\
                     2026-03-14T08:15:40Z,52.226,-21.01,54\n";

fn utc() -> Options {
    Options { time_zone: Some(Tz::UTC), ..Options::default() }
}

pub fn try_read(
    file: impl AsRef<[u8]>,
    options: &Options,
) -> Result<(Vec<Record>, Summary), FileError> {
    let mut records = Vec::new();
    let summary = read(file.as_ref(), options, |record| {
        records.push(record);
        Ok(())
    })?;
    Ok((records, summary))
}

fn fixes_with(file: impl AsRef<[u8]>, options: &Options) -> Vec<Fix> {
    try_read(file, options).unwrap().0.into_iter().map(|record| record.fix).collect()
}

fn fixes(file: impl AsRef<[u8]>) -> Vec<Fix> {
    fixes_with(file, &utc())
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    try_read(file, &utc()).unwrap_err().to_string()
}

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

fn expected() -> Vec<Fix> {
    let fix = |time, lat, speed| Fix {
        speed_kmh: Some(speed),
        ..Fix::at(at(time), Point { lat, lng: -21.01 })
    };
    vec![fix("2026-03-14T08:15:30Z", 52.225, 36.0), fix("2026-03-14T08:15:40Z", 52.226, 54.0)]
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let tables = [
        CLEAN.into(),
        format!("\u{feff}Fleet report, March\r\n\r\n{}", CLEAN.replace('\n', "\r\n")),
        format!("sep=;\n{};;;\n", CLEAN.replace(',', ";").replace('.', ",")),
        CLEAN.replace(',', "\t").replace('\n', "\r"),
        CLEAN.replace("time,lat,lng,speed_kmh", "GPS Time (UTC), Latitude ,LONG,Speed (km/h)"),
        "Date;Time;Y;X;Speed\n14.03.2026;08:15:30;52,225;−21,01;36 km/h\n\n\
         14.03.2026;08:15:40;52,226;−21,01;54 km/h"
            .into(),
        "speed_ms,lon,E/W,lat,N/S,timestamp_ms\n10,21.01,W,52.225,N,1773476130000\n\
         15,21.01,W,52.226,N,1773476140000"
            .into(),
    ];
    for table in tables {
        let (records, summary) = try_read(&table, &utc()).unwrap();
        assert_eq!(
            records.iter().map(|record| record.fix).collect::<Vec<_>>(),
            expected(),
            "{table}"
        );
        assert_eq!(summary.skipped.count, 0, "{table}");
    }
    let utf16 =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(fixes(utf16), expected());
}

#[test]
fn day_or_month_first_is_proved_by_the_file_or_asked_for() {
    let ambiguous = "time,lat,lng\n04/05/2026 08:00,1,1\n";
    assert_eq!(
        refusal(ambiguous),
        "line 2: the date could be 2026-05-04 or 2026-04-05, and the other rows do not tell; \
         pass --date-order day-first or --date-order month-first"
    );
    let told = Options { date_order: Some(DateOrder::MonthFirst), ..utc() };
    assert_eq!(fixes_with(ambiguous, &told)[0].time, at("2026-04-05T08:00:00Z"));
    assert_eq!(
        fixes(format!("{ambiguous}13/05/2026 08:00,1,1"))[0].time,
        at("2026-05-04T08:00:00Z")
    );

    let with_a_wild_date = format!("{ambiguous}04/05/2026 08:01,1,1\n29/03/2000 08:02,1,1");
    assert!(refusal(with_a_wild_date).contains("--date-order"));
}

#[test]
fn a_local_time_needs_a_zone_and_survives_the_clocks_going_back() {
    let night = "time,lat,lng\n2026-10-25 01:59,1,1\n2026-10-25 02:20,1,1\n2026-10-25 02:45,1,1\n\
                 2026-10-25 02:05,1,1\n";
    let refused = try_read(night, &Options::default()).unwrap_err();
    assert!(refused.to_string().starts_with("line 2: the time names no zone; pass --time-zone"));

    let warsaw = Options { time_zone: Some(Tz::Europe__Warsaw), ..utc() };
    let times: Vec<_> =
        fixes_with(night, &warsaw).iter().map(|fix| fix.time.time().to_string()).collect();
    assert_eq!(times, ["23:59:00", "00:20:00", "00:45:00", "01:05:00"]);
}

#[test]
fn a_bare_speed_takes_the_unit_that_fits_the_positions_or_is_left_out() {
    let drive = |speed: f32| {
        let north = |second: u32| f64::from(second) * 20.0 / Point::METERS_PER_DEGREE;
        let rows = (0..120).map(|s| format!("{},{},9,{speed}\n", 1_773_476_130 + s, north(s)));
        format!("time,lat,lng,speed\n{}", rows.collect::<String>())
    };
    for written in [72.0, 20.0, 38.877, 44.739] {
        assert_eq!(fixes(drive(written))[0].speed_kmh.map(f32::round), Some(72.0), "{written}");
    }
    let (records, summary) = try_read(drive(2000.0), &utc()).unwrap();
    assert_eq!(records[0].fix.speed_kmh, None);
    assert!(summary.notes[0].contains("left out (--speed-unit)"));

    let told = Options { speed_unit: Some(SpeedUnit::MetersPerSecond), ..utc() };
    assert_eq!(fixes_with(drive(10.0), &told)[0].speed_kmh, Some(36.0));
}

#[test]
fn skipped_rows_are_counted_and_the_first_few_named() {
    let faults = "2090-02-00T17:06:37Z,1,1,1\n2026-03-14T08:16:00Z,NaN,1,1\n\
                  2026-03-14T08:16:10Z,52,2,21,0,9\n2026-03-14T08:16:20Z,5213.5,1,1\n\
                  2026-03-14T08:16:30Z,,,\nTotal,,,90\n2026-03-14T08:16:40Z,1,1,fast\n";
    let (records, summary) = try_read(format!("{CLEAN}{faults}"), &utc()).unwrap();
    assert_eq!((records.len(), summary.skipped.count), (3, 6));
    assert_eq!(
        summary.skipped.first,
        [
            r#"line 4: cannot read "2090-02-00T17:06:37Z" as a date and time"#,
            r#"line 5: "NaN" is not a latitude in degrees"#,
            "line 6: more cells than the header has columns",
            r#"line 7: "5213.5" is not a latitude in degrees"#,
            "line 8: no valid position",
        ]
    );
    assert_eq!(summary.ignored.first, [r#"line 10: cannot read the speed "fast""#]);
}

#[test]
fn a_fault_is_named_by_the_line_that_an_editor_shows() {
    let file = format!("Title\n\n{CLEAN}\nTotal,,,90\n");
    for file in [file.replace('\n', "\r\n"), file] {
        assert!(try_read(file, &utc()).unwrap().1.skipped.first[0].starts_with("line 7: "));
    }
}

#[test]
fn an_id_names_the_vehicle_only_if_it_repeats() {
    let vehicles = |header: &str, ids: [&str; 4]| {
        let rows = ids.map(|id| format!("{id},1773476130,1,1\n")).concat();
        let (records, _) = try_read(format!("{header},time,lat,lng\n{rows}"), &utc()).unwrap();
        records.iter().filter_map(|record| record.vehicle.as_deref()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(vehicles("Vehicle ID", ["7", "8.0", "9", "van"]), "7 8 9 van");
    assert_eq!(vehicles("id", ["7", "8", "7", "8"]), "7 8 7 8");
    assert_eq!(vehicles("id", ["1", "2", "3", "4"]), "");
}

#[test]
fn a_row_with_fuel_needs_no_position() {
    let read = fixes("time,lat,lng,Fuel (L)\n2026-03-14T08:15:30Z,,,41.5");
    let fuel = Some(Fuel::Litres(41.5));
    assert_eq!(read, [Fix { fuel, ..Fix::heartbeat(at("2026-03-14T08:15:30Z")) }]);
}

#[test]
fn an_unusual_column_can_be_named() {
    let german = CLEAN.replace("lat,", "Breite,");
    assert!(refusal(&german).contains("--column latitude=NAME"));
    let told = Options { columns: vec![(Field::Latitude, "breite".into())], ..utc() };
    assert_eq!(fixes_with(german, &told), expected());
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let unclosed = format!("{CLEAN}1773476150,1,1,\"9\n{}", "1773476160,1,1,9\n".repeat(30));
    let cases: [(&[u8], &str); 8] = [
        (b" \n", "the file is empty"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"time,lat,lng\n", "holds no fix"),
        (b"<kml></kml>", "root element is <kml>"),
        (b"{\"features\":[{]}", "not valid JSON"),
        (b"$GPGGA,081530.00,5213.5,N,02100.6,E,1", "no RMC sentences"),
        (
            b"vehicle,time,lat,lng\n\xc0\xc1,1773476130,1,1",
            "line 2: the vehicle's name is not UTF-8",
        ),
        (unclosed.as_bytes(), "line 4 opens a quote"),
    ];
    for (file, cause) in cases {
        assert!(refusal(file).contains(cause), "{}", refusal(file));
    }
}

#[test]
fn an_endless_row_is_refused() {
    let since_row = Cell::new(0);
    let mut endless = RowLimit {
        text: io::repeat(b'7'),
        since_row: &since_row,
        most: MAX_ROW_BYTES,
        left: usize::MAX,
    };
    let error = io::copy(&mut endless, &mut io::sink()).unwrap_err();
    assert_eq!(error.to_string(), "one row or feature is over 64 MiB long");
}

pub const GPX: &str = r#"<?xml version="1.0"?>
<g:gpx xmlns:g="http://www.topografix.com/GPX/1/1">
  <g:wpt lat="1" lon="1"><g:time>2026-03-14T08:00:00Z</g:time><g:name>Fish & chips</g:name></g:wpt>
  <g:trk><g:trkseg/></g:trk>
  <g:trk>
    <g:trkseg>
      <g:trkpt lat="2" lon="2"/>
      <g:trkpt lat="52.225" lon="-21.01"><g:time>2026-03-14T08:15:30</g:time><g:speed>10</g:speed></g:trkpt>
    </g:trkseg>
    <g:trkseg>
      <g:trkpt lon="-21.01" lat="52.226">
        <g:time>2026-03-14T09:15:40+01:00</g:time>
        <g:extensions><x:TrackPointExtension><x:speed>15</x:speed></x:TrackPointExtension></g:extensions>
      </g:trkpt>
    </g:trkseg>
  </g:trk>
</g:gpx>"#;

#[test]
fn gpx_gives_its_timed_track_points_even_when_cut_off() {
    assert_eq!(fixes_with(GPX, &Options::default()), expected());
    let (records, summary) = try_read(&GPX[..GPX.find("lat=\"52.226").unwrap()], &utc()).unwrap();
    assert_eq!(records.len(), 1);
    assert_eq!(summary.skipped.first, ["point 1: no time", "point 3: the file is cut off here"]);
}

pub const NMEA: &str = "# $GPRMC,081529.00,A,5213.5000,N,02100.6000,E,20.0,87.0,140326,,,A\n\
    $GNGGA,081530.00,5213.5000,N,02100.6000,E,1,09,0.9,104.0,M,34.0,M,,*7A\r\n\
    $GNRMC,081530.00,A,5213.5000,N,02100.6000,E,20.0,87.0,140326,,,A*45\r\n\
    $GNRMC,081531.00,A,5213.5000,N,02100.6000,E,20.0,87.0,140326,,,A*45\n\
    $GPRMC,081532.00,V,5213.5000,N,02100.6000,E,,,140326,,,N\n\
    12:00 $BDRMC,081533.50,A,0130.0000,S,00045.0000,W,,,140326,0.0,,A,V\n";

#[test]
fn nmea_gives_its_valid_rmc_sentences() {
    assert_eq!(fixes(format!("{{\"class\":\"VERSION\"}}\n{NMEA}")), fixes(NMEA));
    let (records, summary) = try_read(NMEA, &Options::default()).unwrap();
    let first = Fix::at(at("2026-03-14T08:15:30Z"), Point { lat: 52.225, lng: 21.01 });
    assert_eq!(records[0].fix, Fix { speed_kmh: Some(37.04), heading: Some(87.0), ..first });
    assert_eq!(
        records[1].fix,
        Fix::at(at("2026-03-14T08:15:33.5Z"), Point { lat: -1.5, lng: -0.75 })
    );
    assert_eq!(records.len(), 2);
    assert_eq!(
        summary.skipped.first,
        ["line 4: the checksum is wrong", "line 5: the receiver had no fix"]
    );
}

pub const GEOJSON: &str = r#"{"bbox": [0, 0, 1, 1], "type": "FeatureCollection", "features": [
  {"geometry": {"type": "Point", "coordinates": [-21.01, 52.225, 104]},
   "properties": {"time": "2026-03-14T08:15:30Z", "phenomenons": {
     "Speed": {"value": 30, "unit": "km/h"}, "GPS Speed": {"value": 36, "unit": "km/h"}}}},
  {"geometry": {"type": "Point", "coordinates": [-21.01, 52.226]},
   "properties": {"timestamp": 1773476140, "speed_kmh": "54"}}]}"#;

#[test]
fn geojson_gives_points_and_lines_with_times() {
    assert_eq!(fixes(GEOJSON), expected());
    let lines = r#"{"type": "Feature",
      "geometry": {"type": "MultiLineString", "coordinates": [[[-21.01, 52.225]], [[-21.01, 52.226]]]},
      "properties": {"time": "2020-01-01T00:00:00Z", "speed_kmh": 45, "coordinateProperties":
        {"times": [["2026-03-14T08:15:30Z"], ["2026-03-14T08:15:40Z"]]}}}"#;
    let without_speed = expected().into_iter().map(|fix| Fix { speed_kmh: None, ..fix });
    assert_eq!(fixes(lines), without_speed.collect::<Vec<_>>());
}

#[test]
fn the_archive_comes_back_whole() {
    let mut written = expected();
    written.push(Fix { buffered: true, ..Fix::heartbeat(at("2026-03-14T08:15:50.123456Z")) });
    written.push(Fix {
        heading: Some(87.5),
        accuracy_m: Some(6.1),
        ignition: Some(false),
        fuel: Some(Fuel::Litres(41.3)),
        ..Fix::at(at("2026-03-14T08:16:00Z"), Point { lat: 95.0, lng: 0.1 })
    });
    let recorded = |&fix| Recorded { fix, quality: Quality::Late, progress: None, misdated: None };
    let mut lines: Vec<_> = written.iter().map(recorded).collect();
    lines.push(Recorded { misdated: Some(at("2026-03-14T09:00:00Z")), ..lines[0] });
    let file = archive::encode(VehicleId::from_u128(7), &lines).unwrap();
    assert_eq!(archive::decode(&file).unwrap(), lines);
    assert_eq!(fixes(&file), written);
    assert!(archive::decode(&file[..file.len() - 4]).is_err());
    assert!(try_read(&file[..file.len() - 4], &utc()).is_err());
}

#[test]
fn a_long_name_is_not_copied_for_every_point() {
    let line = |name: String| {
        let feature = serde_json::json!({
            "geometry": { "coordinates": [[1, 1]] },
            "properties": { "vehicle": name, "times": [1_773_476_130] },
        });
        try_read(feature.to_string(), &utc())
    };
    assert_eq!(line("é".repeat(200)).unwrap().0[0].vehicle, Some("é".repeat(200).into()));
    assert!(line("é".repeat(50_000)).unwrap_err().to_string().contains("over 200 characters"));
}

#[test]
fn a_file_from_outside_is_bounded_even_if_all_its_rows_are_junk() {
    let file = format!("time,lat,lng\n{}", "a,b,c\n".repeat(50_000));
    let bounded = Options { max_bytes: Some(100_000), ..utc() };
    let refusal = super::read(file.as_bytes(), &bounded, |_| Ok(())).unwrap_err();
    assert!(refusal.to_string().contains("too large once inflated"), "{refusal}");
}
