//! Vehicles, the drives that they make, and the requests that their trackers send.

use chrono::TimeDelta;
use reqwest::{Client, Method, RequestBuilder};
use schema::{Point, Role, Timestamp};
use serde_json::{Value, json};

use super::{App, Site, User, in_time, text};

/// A point so many metres north and east of the depot, as GeoJSON orders it.
pub fn lng_lat(north: f64, east: f64) -> [f64; 2] {
    [106.7009 + east / Point::METERS_PER_DEGREE, 10.7769 + north / Point::METERS_PER_DEGREE]
}

/// One flespi message, from so many metres north and east of the depot.
pub fn message(ident: &str, time: Timestamp, north: f64, east: f64) -> Value {
    let [lng, lat] = lng_lat(north, east);
    json!({ "ident": ident, "timestamp": time.timestamp(), "position.latitude": lat, "position.longitude": lng })
}

/// A message every ten seconds, along legs of (seconds, metres a second north, and east).
pub fn drive(ident: &str, mut time: Timestamp, legs: &[(i64, f64, f64)]) -> Vec<Value> {
    let (mut north, mut east) = (0.0, 0.0);
    let mut messages = vec![message(ident, time, north, east)];
    for &(seconds, northwards, eastwards) in legs {
        for _ in 0..seconds / 10 {
            time += TimeDelta::seconds(10);
            (north, east) = (north + 10.0 * northwards, east + 10.0 * eastwards);
            messages.push(message(ident, time, north, east));
        }
    }
    messages
}

impl Site {
    /// Registers a vehicle that is named after its device, and gives its id.
    pub async fn vehicle(&self, ident: &str) -> String {
        let register = "mutation($ident: String!) {
            registerVehicle(input: { name: $ident, deviceIdent: $ident }) { id }
        }";
        text(&self.admin().ok(register, json!({ "ident": ident })).await["id"])
    }

    pub fn gateway(&self) -> User {
        self.user(Role::Gateway, "flespi")
    }

    pub fn ingest(&self, method: Method, path: &str) -> RequestBuilder {
        Client::builder()
            .no_proxy()
            .build()
            .unwrap()
            .request(method, format!("{}/ingest/{path}", self.url))
    }

    /// Posts a batch as this tenant's gateway, and gives the receipt.
    pub async fn flespi(&self, batch: &[Value]) -> Value {
        let request =
            self.ingest(Method::POST, "flespi").bearer_auth(self.gateway().token).json(batch);
        request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    /// The nodes of a list, as an admin sees them. `$id` may be used in its arguments.
    pub async fn list(&self, list: &str, id: &str, fields: &str) -> Vec<Value> {
        let query = format!("query($id: ID!) {{ {list} {{ nodes {{ {fields} }} }} }}");
        self.admin().ok(&query, json!({ "id": id })).await["nodes"].as_array().unwrap().clone()
    }

    pub async fn positions(&self, vehicle: &str, fields: &str) -> Vec<Value> {
        self.list("positions(vehicleId: $id, first: 500)", vehicle, fields).await
    }
}

impl App {
    pub async fn settle_fixes(&self) {
        in_time("the tracker has every fix", self.node.settle_fixes()).await.unwrap();
    }

    /// Sends messages two minutes' worth at a time, each part when the last of it has been made.
    pub async fn live_through(&self, messages: &[Value]) {
        for part in messages.chunks(12) {
            let last = part[part.len() - 1]["timestamp"].as_i64().unwrap();
            self.clock.advance(TimeDelta::seconds(last - self.now().timestamp()));
            self.flespi(part).await;
        }
        self.settle_fixes().await;
    }
}
