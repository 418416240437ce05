//! The log itself, from a cursor, for consumers who have no Kafka.

use async_graphql::{Context, Object, SimpleObject, Subscription, Value, scalar};
use async_stream::try_stream;
use domain::{Rejection, permission::Action};
use futures_util::{StreamExt, stream::BoxStream};
use schema::Position;
use serde::{Deserialize, Serialize};
use store::{Record, Store, kafka::cloud_event};

use crate::{
    Problem, RequestContext, Result,
    paging::{page, page_cost},
};

/// What one event adds to a request's cost.
const EVENT_COST: usize = 40;

#[derive(Serialize, Deserialize)]
pub struct CloudEvent(Value);
scalar!(
    CloudEvent,
    "CloudEvent",
    "An event as the Kafka topics carry it: a CloudEvents 1.0 JSON object."
);

impl CloudEvent {
    fn of(record: &Record) -> Result<CloudEvent> {
        let json = cloud_event::encode(record);
        json.and_then(|json| serde_json::from_slice(&json)).map_err(Problem::unavailable)
    }
}

#[derive(SimpleObject)]
struct EventPage {
    nodes: Vec<CloudEvent>,
    /// The `after` of the next request, also when this page is empty.
    cursor: String,
    /// False if the page held all that there was.
    has_more: bool,
}

#[derive(Default)]
pub struct EventQuery;

#[Object]
impl EventQuery {
    /// The tenant's events in the sequence of the log, with none left out. For admins and analysts.
    #[graphql(complexity = "page_cost(first, EVENT_COST + child_complexity)")]
    async fn events(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "An event's `logposition`. Without it, the log's start.")] after: Option<
            String,
        >,
        first: Option<i64>,
    ) -> Result<EventPage> {
        let (store, caller) = (&ctx.reads().store, ctx.caller_for(Action::ReadLog)?);
        let most = page::<()>(first, None)?.first;
        let after = position(store, after.as_deref().or(Some("0"))).await?;
        let page = store.tenant_events(&caller.tenant, after, most).await?;
        let nodes =
            page.records.iter().map(|record| CloudEvent::of(record)).collect::<Result<_>>()?;
        Ok(EventPage { nodes, cursor: page.reached.0.to_string(), has_more: page.has_more })
    }
}

#[derive(Default)]
pub struct EventSubscription;

#[Subscription]
impl EventSubscription {
    /// As the `events` query, and then each new event as it is committed.
    async fn events(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "An event's `logposition`. Without it, only new events come.")]
        after: Option<String>,
    ) -> Result<BoxStream<'static, Result<CloudEvent>>> {
        let (store, tenant) =
            (ctx.reads().store.clone(), ctx.caller_for(Action::ReadLog)?.tenant.clone());
        let mut after = position(&store, after.as_deref()).await?;
        // Each subscriber reads at its own pace, so nothing queues up for a slow one.
        Ok(try_stream! {
            loop {
                let (records, reached) = store.follow_tenant(&tenant, after).await?;
                for record in records {
                    yield CloudEvent::of(&record)?;
                }
                after = reached;
            }
        }
        .boxed())
    }
}

/// The cursor's position, or without one the head. A cursor past the head is another log's, and
/// waiting for this one to reach it would skip events.
async fn position(store: &Store, cursor: Option<&str>) -> Result<Position> {
    let head = store.head().await?;
    let Some(cursor) = cursor else { return Ok(head) };
    let position =
        cursor.parse().ok().map(Position).filter(|at| (Position::START..=head).contains(at));
    Ok(position.ok_or_else(|| Rejection::invalid("after", "is not a position in this log"))?)
}
