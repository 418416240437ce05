//! The published schema.

use std::{env, fs};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/schema/schema.graphql");

#[test]
fn the_schema_file_is_current() {
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(PATH, api::sdl()).unwrap();
    }
    let is_current = fs::read_to_string(PATH).unwrap() == api::sdl();
    assert!(is_current, "schema/schema.graphql is out of date; run this test with UPDATE_SCHEMA=1");
}
