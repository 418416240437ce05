//! Events outlive releases: each revision keeps a sample that must stay readable, and a JSON Schema.

use std::{fs, path::PathBuf};

use serde_json::Value;
use strum::IntoEnumIterator;
use waybill_schema::{Event, Payload, StreamKind, events::*};

/// Calls a function with the events of each kind of stream. A new kind must be named here to compile.
macro_rules! for_each_stream {
    ($check:ident) => {
        for kind in StreamKind::iter() {
            match kind {
                StreamKind::Order => $check::<order::OrderEvent>(),
                StreamKind::Restaurant => $check::<restaurant::RestaurantEvent>(),
                StreamKind::Settings => $check::<settings::SettingsEvent>(),
                StreamKind::Grant => $check::<grant::GrantEvent>(),
                StreamKind::Shipper => $check::<shipper::ShipperEvent>(),
                StreamKind::Vehicle => $check::<vehicle::VehicleEvent>(),
                StreamKind::Device => $check::<vehicle::DeviceEvent>(),
                StreamKind::Fleet => $check::<fleet::FleetEvent>(),
                StreamKind::Track => $check::<track::TrackEvent>(),
                StreamKind::Webhooks => $check::<webhooks::WebhooksEvent>(),
                StreamKind::Privacy => $check::<privacy::PrivacyEvent>(),
            }
        }
    };
}

fn folder(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// The file name of each revision of an event, oldest first.
fn revisions(name: &str) -> impl Iterator<Item = (i16, String)> {
    (1..=Payload::revision_of(name))
        .map(move |revision| (revision, format!("{name}.{revision}.json")))
}

/// Whether all that a sample says is still said. A field that has been added since may be beside it.
fn keeps(read: &Value, sample: &Value) -> bool {
    match (read, sample) {
        (Value::Object(read), Value::Object(sample)) => {
            sample.iter().all(|(name, value)| read.get(name).is_some_and(|read| keeps(read, value)))
        }
        (Value::Array(read), Value::Array(sample)) => {
            read.len() == sample.len()
                && read.iter().zip(sample).all(|(read, value)| keeps(read, value))
        }
        _ => read == sample,
    }
}

#[test]
fn every_revision_of_every_event_has_a_sample_that_is_still_read() {
    fn check<E: Event>() {
        for name in names(E::STREAM) {
            for (revision, file) in revisions(name) {
                let sample = fs::read_to_string(folder("samples").join(&file));
                let sample =
                    sample.unwrap_or_else(|error| panic!("schema/samples/{file}: {error}"));
                let stored = Payload {
                    name: name.to_string(),
                    revision,
                    data: serde_json::from_str(&sample).unwrap(),
                };
                let event: E = stored
                    .decode()
                    .unwrap_or_else(|error| panic!("{file} cannot be read: {error}"));

                // An optional field that is renamed still reads, but as nothing.
                let written = Payload::encode(&event).unwrap();
                let [read, sample] =
                    [written.data.get(), &sample].map(|json| serde_json::from_str(json).unwrap());
                assert!(
                    written.revision > revision || keeps(&read, &sample),
                    "{file} now reads as {read}"
                );
            }
        }
    }
    for_each_stream!(check);
}

#[test]
fn no_event_has_been_removed_and_no_two_share_a_name() {
    let events = StreamKind::iter().flat_map(names).flat_map(|name| revisions(name));
    let mut expected: Vec<_> = events.map(|(_, file)| file).collect();
    expected.sort();
    for kept in ["samples", "events"] {
        let files = fs::read_dir(folder(kept))
            .unwrap()
            .map(|file| file.unwrap().file_name().into_string().unwrap());
        let mut files: Vec<_> = files.collect();
        files.sort();
        assert_eq!(
            files, expected,
            "schema/{kept} must have one file for each revision of each event"
        );
    }
}

#[cfg(feature = "json-schema")]
#[test]
fn the_json_schemas_are_current() {
    fn check<E: Event + schemars::JsonSchema>() {
        let settings = schemars::generate::SchemaSettings::draft2020_12()
            .with(|it| it.inline_subschemas = true);
        let all = settings.into_generator().into_root_schema_for::<E>().to_value();
        // Serde wraps each variant in an object whose one property bears its name.
        for (name, variant) in names(E::STREAM).iter().zip(all["oneOf"].as_array().unwrap()) {
            let mut schema = variant["properties"][name].clone();
            assert!(schema.is_object(), "{name} is not a variant with named fields");
            (schema["$schema"], schema["title"]) = (all["$schema"].clone(), (*name).into());
            if let Some(description) = variant.get("description") {
                schema["description"] = description.clone();
            }
            let (_, file) = revisions(name).last().unwrap();
            let (path, generated) = (folder("events").join(&file), format!("{schema:#}\n"));
            if std::env::var_os("UPDATE_SCHEMA").is_some() {
                fs::write(&path, &generated).unwrap();
            }
            let is_current = fs::read_to_string(path).is_ok_and(|stored| stored == generated);
            assert!(
                is_current,
                "schema/events/{file} is out of date; run this test with UPDATE_SCHEMA=1"
            );
        }
    }
    for_each_stream!(check);
}
