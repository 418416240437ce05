//! The audit of the public `graphql-http` package, which holds a server to the specification.

use serde_json::{Value, json};

use crate::{
    graphql_ws::node_in,
    harness::{App, Process},
};

#[tokio::test]
async fn every_audit_passes() {
    let (mut node, app) = (node_in("graphql-http").await, App::start().await);
    let mut audit = Process::spawn(node.args(["audit.js", &format!("{}/graphql", app.url)]));
    let results: Value = serde_json::from_str(&audit.line_after("").await).unwrap();
    assert_eq!(results, json!({ "passed": 61, "failed": [] }));
}
