//! Bad input is named and stores nothing. Good input comes back as it was sent.

use serde_json::{Value, json};

use crate::harness::{App, PLACE_ORDER, north, with};

#[tokio::test]
async fn a_bad_order_names_its_field_and_stores_nothing() {
    let app = App::start().await;
    let (kitchen, other, customer) = (app.kitchen().await, app.kitchen().await, app.customer());
    let line = |dish: &str, quantity: Value| json!({ "items": [{ "dishId": dish, "quantity": quantity }] });
    let door =
        |location: Value| json!({ "dropoff": { "location": location, "address": "12 Lê Lợi" } });
    let address = |text: &str| json!({ "dropoff": { "location": north(100.0), "address": text } });
    let cases = [
        ("items.0.quantity", line(&kitchen.dish, json!(0))),
        ("items.0.quantity", line(&kitchen.dish, json!(-1))),
        ("items.0.quantity", line(&kitchen.dish, json!(1000))),
        ("items.0.quantity", line(&kitchen.dish, json!(4_294_967_297_i64))),
        ("items.0.quantity", line(&kitchen.dish, json!(1e30))),
        ("items.0.quantity", line(&kitchen.dish, json!(1.5))),
        ("items.0.dishId", line(&other.dish, json!(1))),
        ("items.0.dishId", line("'; DROP TABLE events; --", json!(1))),
        ("items", json!({ "items": [] })),
        ("items", json!({ "items": vec![json!({ "dishId": kitchen.dish, "quantity": 1 }); 201] })),
        ("dropoff.location.lat", door(json!({ "lat": 106.7, "lng": 10.78 }))),
        ("dropoff.location", door(json!({ "lat": 21.0, "lng": 52.2 }))),
        ("dropoff.location", door(json!({ "lat": 0, "lng": 0 }))),
        ("dropoff.location.lng", door(json!({ "lat": 10.78 }))),
        ("dropoff.location", door(Value::Null)),
        ("dropoff.address", address("12\0 Lê Lợi")),
        ("dropoff.address", address(&"é".repeat(2001))),
        ("dropoff.address", address("  ")),
        ("note", json!({ "note": "x".repeat(500_000) })),
        ("contact.phone", json!({ "contact": { "phone": "\0" } })),
        ("idempotencyKey", json!({ "idempotencyKey": "" })),
        ("tip", json!({ "tip": "-1" })),
        ("tip", json!({ "tip": "0.5" })),
        ("tip", json!({ "tip": "79228162514264337593543950335" })),
        ("tip", json!({ "tip": "a lot" })),
        ("tipPercent", json!({ "tip": "1", "tipPercent": "1" })),
        ("colour", json!({ "colour": "red" })),
    ];
    let before = app.node.store.head().await.unwrap();
    for (field, changes) in cases {
        let refusal = customer
            .refused(PLACE_ORDER, json!({ "input": with(kitchen.basket(), changes) }))
            .await;
        assert_eq!(
            (&refusal["code"], &refusal["field"]),
            (&json!("INVALID_INPUT"), &json!(field)),
            "{refusal}"
        );
    }
    assert_eq!(app.node.store.head().await.unwrap(), before);
}

#[tokio::test]
async fn a_bad_restaurant_or_dish_names_its_field_and_stores_nothing() {
    let app = App::start().await;
    let (admin, kitchen) = (app.admin(), app.kitchen().await);
    let restaurant = (
        "mutation($input: RegisterRestaurantInput!) { registerRestaurant(input: $input) { id } }",
        json!({ "name": "A", "location": north(0.0), "currency": "EUR", "timeZone": "UTC" }),
    );
    let dish = (
        "mutation($input: AddDishInput!) { addDish(input: $input) { id } }",
        json!({ "restaurantId": kitchen.id, "name": "A", "price": "1" }),
    );
    let group = |group: Value| json!({ "optionGroups": [with(json!({ "name": "Size", "options": [{ "name": "S" }] }), group)] });
    let cases = [
        (&restaurant, "name", json!({ "name": "" })),
        (&restaurant, "currency", json!({ "currency": "DOUBLOON" })),
        (&restaurant, "timeZone", json!({ "timeZone": "Mars/Olympus" })),
        (&restaurant, "location.lng", json!({ "location": { "lat": 1, "lng": 181 } })),
        (&restaurant, "taxPercent", json!({ "taxPercent": "101" })),
        (&restaurant, "baseFee", json!({ "baseFee": "0.001" })),
        (&restaurant, "takesCash", json!({ "takesCash": false })),
        (
            &restaurant,
            "openingHours.0.closes",
            json!({ "openingHours": [{ "day": "MONDAY", "opens": "9:00", "closes": "25:00" }] }),
        ),
        (&dish, "price", json!({ "price": "-1" })),
        (&dish, "price", json!({ "price": 12.5 })),
        (&dish, "description", json!({ "description": "\0" })),
        (&dish, "optionGroups.0.least", group(json!({ "least": 2 }))),
        (
            &dish,
            "optionGroups.0.options.1.name",
            group(json!({ "options": [{ "name": "S" }, { "name": "S" }] })),
        ),
    ];
    let before = app.node.store.head().await.unwrap();
    for ((query, plain), field, changes) in cases {
        let refusal = admin.refused(query, json!({ "input": with(plain.clone(), changes) })).await;
        assert_eq!(
            (&refusal["code"], &refusal["field"]),
            (&json!("INVALID_INPUT"), &json!(field)),
            "{refusal}"
        );
    }
    assert_eq!(app.node.store.head().await.unwrap(), before);
}

#[tokio::test]
async fn text_in_any_script_comes_back_unchanged() {
    let app = App::start().await;
    let texts = [
        "Nguyễn Thị Ánh",
        "Nguye\u{302}\u{303}n",
        "شارع الملك فهد، \u{200f}١٢",
        "👩‍👩‍👧 🍜",
        " <b>\"'\\u0000%_\n",
    ];
    for text in texts {
        let (kitchen, customer) = (app.kitchen_with(json!({ "name": text })).await, app.customer());
        let personal = json!({
            "note": text,
            "contact": { "name": text, "phone": text },
            "dropoff": { "address": text, "location": north(100.0) },
        });
        kitchen.order_with(&customer, personal.clone()).await;
        app.settle().await;
        let list = "{ orders { nodes { note contact { name phone } dropoff { address location { lat lng } } restaurant { name } } } }";
        assert_eq!(
            customer.ok(list, json!({})).await["nodes"],
            json!([with(personal, json!({ "restaurant": { "name": text } }))])
        );
    }
}

#[tokio::test]
async fn a_position_with_its_coordinates_swapped_names_the_field() {
    let app = App::start().await;
    let swapped = "mutation { reportLocation(input: { lat: 106.7, lng: 10.78 }) }";
    assert_eq!(app.shipper().await.refused(swapped, json!({})).await["field"], "lat");
}

#[tokio::test]
async fn a_change_too_large_for_a_message_is_refused_before_it_is_stored() {
    let app = App::start().await;
    let kitchen = app.kitchen().await;
    let long = |n: usize| format!("{n:é<200}");
    let options: Vec<_> = (0..100).map(|n| json!({ "name": long(n) })).collect();
    let groups: Vec<_> = (0..20).map(|n| json!({ "name": long(n), "options": options })).collect();
    let dish =
        json!({ "restaurantId": kitchen.id, "name": "A", "price": "1", "optionGroups": groups });
    let add = "mutation($input: AddDishInput!) { addDish(input: $input) { id } }";
    assert_eq!(kitchen.staff.refused(add, json!({ "input": dish })).await["code"], "LIMIT_REACHED");
}
