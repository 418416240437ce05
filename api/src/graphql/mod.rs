//! Runs GraphQL operations, for HTTP, WebSocket and REST alike.

mod http;
mod limits;
mod socket;

use std::sync::Arc;

use async_graphql::{
    Request, Response, SDLExportOptions, Schema, SchemaBuilder, ServerError, Value,
    parser::types::OperationType,
};
use command::{Commands, intake::Intake, webhooks::Targets};
use futures_util::{Stream, StreamExt, stream};
use query::{Problem, Query, Reads, Result, Subscription};
use serde::Serialize;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

pub use self::http::{get, post};
use self::limits::Document;
use crate::{
    access::{Gate, Session},
    mutation::Mutation,
    observe::Counted,
};

const CACHED_DOCUMENTS: usize = 1_000;
const MAX_CACHED_DOCUMENT_BYTES: usize = 8 << 10;

fn schema() -> SchemaBuilder<Query, Mutation, Subscription> {
    Schema::build(Query::default(), Mutation::default(), Subscription::default())
}

/// The schema, as `schema/schema.graphql` holds it.
pub fn sdl() -> String {
    let options =
        SDLExportOptions::new().use_space_ident().indent_width(2).prefer_single_line_descriptions();
    schema().finish().sdl_with_options(options)
}

pub struct Engine {
    schema: Schema<Query, Mutation, Subscription>,
    /// Apps send the same few documents again and again.
    documents: quick_cache::sync::Cache<String, Arc<Document>>,
}

/// A request that has been parsed, and is within the limits on its shape.
pub struct Operation {
    request: Request,
    /// `None` if the request names no operation of its document.
    pub kind: Option<OperationType>,
}

impl Engine {
    pub fn new(
        reads: Reads,
        commands: Commands,
        intake: Intake,
        gate: Arc<Gate>,
        targets: Targets,
    ) -> Engine {
        let schema = schema().data(reads).data(commands).data(intake).data(gate).data(targets);
        let schema = schema
            .limit_complexity(limits::MAX_COST)
            .limit_recursive_depth(limits::MAX_NESTING)
            .finish();
        Engine { schema, documents: quick_cache::sync::Cache::new(CACHED_DOCUMENTS) }
    }

    pub fn prepare(&self, mut request: Request, session: Option<&Session>) -> Result<Operation> {
        let document = match self.documents.get(&request.query) {
            Some(document) => document,
            None => {
                let document = Arc::new(limits::parse(&request.query)?);
                if request.query.len() <= MAX_CACHED_DOCUMENT_BYTES {
                    self.documents.insert(request.query.clone(), document.clone());
                }
                document
            }
        };
        let wanted = request.operation_name.as_deref();
        let mut operations = document.parsed.operations.iter();
        let named = operations
            .find(|(name, _)| wanted.is_none() || name.map(|name| name.as_str()) == wanted);
        let named = named.map(|(_, operation)| &operation.node);
        // The library's costing fails on a page size whose variable was left out.
        for name in &document.page_sizes {
            let mut declared = named.iter().flat_map(|operation| &operation.variable_definitions);
            let declared = declared.find(|variable| variable.node.name.node == *name);
            let default = declared.and_then(|variable| variable.node.default_value());
            request
                .variables
                .entry(name.clone())
                .or_insert_with(|| default.cloned().unwrap_or_default());
        }
        document.check_arguments(&request.variables)?;
        let kind = named.map(|operation| operation.ty);
        request.set_parsed_query(document.parsed.clone());
        if let Some(session) = session {
            request = request.data(session.caller.clone());
        }
        Ok(Operation { request, kind })
    }

    pub async fn execute(&self, operation: Operation) -> Reply {
        self.schema.execute(operation.request).await.into()
    }

    /// The operation runs in a task of its own. If it ran only while its client was being served,
    /// a slow client would freeze it halfway through a query, with a pooled connection in hand.
    pub fn stream(&self, operation: Operation) -> impl Stream<Item = Reply> + Send + use<> {
        let (sender, mut replies) = mpsc::channel(1);
        let mut responses = self.schema.execute_stream(operation.request);
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            let _counted = Counted::new();
            // Room first, so that what a slow client gets next is the latest location.
            while let Ok(room) = sender.reserve().await
                && let Some(response) = responses.next().await
            {
                room.send(Box::new(Reply::from(response)));
            }
        }));
        stream::poll_fn(move |context| {
            let _stops_with_the_stream = &task;
            replies.poll_recv(context).map(|reply| reply.map(|reply| *reply))
        })
    }
}

/// A GraphQL response in which every error has a code.
#[derive(Serialize)]
pub struct Reply {
    /// Absent if the request was refused before it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<ServerError>,
}

impl Reply {
    /// One of the first error's extensions.
    pub fn detail(&self, name: &str) -> Option<&Value> {
        self.errors.first()?.extensions.as_ref()?.get(name)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        let Value::Number(number) = self.detail(name)? else { return None };
        number.as_u64()
    }
}

impl From<Problem> for Reply {
    fn from(problem: Problem) -> Reply {
        let error = ServerError {
            extensions: Some(problem.extensions()),
            ..ServerError::new(problem.message, None)
        };
        Reply { data: None, errors: vec![error] }
    }
}

impl From<Response> for Reply {
    fn from(Response { data, mut errors, .. }: Response) -> Reply {
        let has_run = data != Value::Null || errors.iter().any(|error| error.extensions.is_some());
        // Waybill's own errors have codes. The library's are all about the request.
        for error in errors.iter_mut().filter(|error| error.extensions.is_none()) {
            let field = field_at_fault(&error.message);
            error.extensions = Some(Problem { field, ..Problem::malformed("") }.extensions());
        }
        Reply { data: has_run.then_some(data), errors }
    }
}

/// The library names a bad argument only in its message, as in
/// `Invalid value for argument "input.dropoff", field "address" of type … is required`.
fn field_at_fault(message: &str) -> Option<String> {
    let (path, rest) = message.strip_prefix("Invalid value for argument \"")?.split_once("\", ")?;
    let inner = rest
        .trim_start_matches("unknown ")
        .strip_prefix("field \"")
        .and_then(|rest| rest.split('"').next());
    let parts: Vec<_> = path.split('.').skip_while(|part| *part == "input").chain(inner).collect();
    Some(parts.join(".")).filter(|field| !field.is_empty())
}
