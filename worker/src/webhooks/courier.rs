//! Carries the log to one webhook: many streams at once, and each stream in order.

use std::{
    collections::HashSet,
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::Utc;
use command::{
    secrets::{Message, Secrets},
    webhooks::ChangeWebhook,
};
use domain::webhooks::{Webhook, back_off};
use reqwest::StatusCode;
use schema::{Position, TenantId};
use store::{
    Record,
    deliveries::{Deliveries, Delivery, MAX_PENDING, Standing, Status},
    kafka::cloud_event,
};
use tokio::{task::JoinSet, time};

use super::Sender;
use crate::{Result, Tools};

const REQUESTS_AT_ONCE: usize = 32;
const PAGE: usize = 2_000;
/// How soon a new event, a retry or a redelivery is noticed.
const POLL: Duration = Duration::from_millis(200);
const TRIM_EVERY: Duration = Duration::from_secs(5);

pub struct Courier {
    pub tools: Tools,
    pub sender: Sender,
    pub secrets: Secrets,
    pub tenant: TenantId,
    pub webhook: Webhook,
    pub url: String,
}

impl Courier {
    /// Runs until something fails. An attempt that is cut off is made again by the next run.
    pub async fn run(self: Arc<Self>) -> Result<Infallible> {
        let deliveries = self.tools.store.deliveries(self.webhook.id);
        let (mut attempts, mut busy) = (JoinSet::new(), HashSet::new());
        let (mut cursor, mut trimmed_at) = (Position::START, Instant::now());
        loop {
            let is_behind = self.queue_more(&deliveries, &mut cursor).await?;
            let (now, room) = (self.tools.clock.now(), REQUESTS_AT_ONCE - busy.len());
            for delivery in deliveries.due(now, &Vec::from_iter(busy.clone()), room).await? {
                busy.insert(delivery.event.stream.id);
                attempts.spawn(self.clone().attempt(delivery));
            }

            let mut ended = vec![];
            tokio::select! {
                Some(first) = attempts.join_next() => ended.push(first),
                () = time::sleep(if is_behind { Duration::ZERO } else { POLL }) => {}
            }
            ended.extend(std::iter::from_fn(|| attempts.try_join_next()));
            let ended = ended.into_iter().map(|ended| ended.map_err(store::Error::from)?);
            let ended = ended.collect::<Result<Vec<Delivery>>>()?;
            if ended.is_empty() {
                continue;
            }
            deliveries.record(&ended).await?;
            ended.iter().for_each(|delivery| _ = busy.remove(&delivery.event.stream.id));
            if trimmed_at.elapsed() > TRIM_EVERY {
                deliveries.trim().await?;
                trimmed_at = Instant::now();
            }
        }
    }

    /// Queues the next page of the log if there is room, and says whether another may follow.
    async fn queue_more(&self, deliveries: &Deliveries, cursor: &mut Position) -> Result<bool> {
        let Tools { store, clock, .. } = &self.tools;
        if *cursor >= store.seen() || deliveries.pending().await? + PAGE > MAX_PENDING {
            return Ok(false);
        }
        let after = deliveries.cursor().await?;
        let mut events = store.read_after(after, PAGE).await?;
        *cursor = events.last().map_or(after, |last| last.position);
        let is_behind = events.len() == PAGE;
        events.retain(|event| {
            event.tenant == self.tenant
                && self.webhook.wants(event.stream.kind, &event.payload.name)
        });
        deliveries.enqueue((after, *cursor), &events, clock.now()).await?;
        Ok(is_behind)
    }

    async fn attempt(self: Arc<Self>, Delivery { event, standing }: Delivery) -> Result<Delivery> {
        let answer = self.send(&event).await?;
        let (now, attempts) = (self.tools.clock.now(), standing.attempts + 1);
        let (status, due_at) = match (answer, back_off(attempts as usize, event.position)) {
            (Ok(code), _) if code.is_success() => (Status::Delivered, None),
            (_, Some(wait)) => (Status::Pending, Some(now + wait)),
            (_, None) => (Status::Failed, None),
        };
        let outcome = if status == Status::Delivered { "delivered" } else { "failed" };
        metrics::counter!("waybill_webhook_attempts_total", "outcome" => outcome).increment(1);
        let standing = Standing {
            status,
            attempts,
            due_at,
            attempted_at: Some(now),
            response_status: answer.ok().map(|code| code.as_u16().into()),
            error: answer.err().map(|failure| failure.to_string()),
        };
        let delivery = Delivery { event, standing };
        if answer == Ok(StatusCode::GONE) {
            // The pause ends this courier, so what caused it is recorded first.
            let deliveries = self.tools.store.deliveries(self.webhook.id);
            deliveries.record(std::slice::from_ref(&delivery)).await?;
            let suspend = ChangeWebhook::Suspend(self.webhook.id);
            self.tools.send_all(vec![(self.tenant.clone(), suspend)]).await?;
        }
        Ok(delivery)
    }

    async fn send(
        &self,
        event: &Record,
    ) -> Result<std::result::Result<StatusCode, super::Failure>> {
        let body = cloud_event::encode(event).map_err(store::Error::from)?;
        // Receivers compare the timestamp with their own clocks, so it is real time.
        let (id, timestamp) = (event.id.to_string(), Utc::now().timestamp().to_string());
        let generations = self.webhook.signing_generations(self.tools.clock.now());
        let secrets: Vec<_> =
            generations.map(|n| self.secrets.webhook(self.webhook.id, n)).collect();
        let message = Message { id: &id, timestamp: &timestamp, body: &body };
        Ok(self.sender.send(&self.url, &message, &secrets).await)
    }
}
