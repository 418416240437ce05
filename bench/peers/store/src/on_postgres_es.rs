//! `cqrs-es` on `postgres-es`, with no views. Streams of four events need no snapshots.

use std::sync::Arc;

use cqrs_es::{Aggregate, DomainEvent, event_sink::EventSink};
use postgres_es::{PostgresCqrs, postgres_cqrs};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use crate::{
    order::{OrderEvent, Status, Step, WrongStatus, new_order},
    writers::Kitchen,
};

/// The crate leaves it to its user to make this table.
const EVENTS: &str = "
    CREATE TABLE IF NOT EXISTS events (
        aggregate_type text   NOT NULL,
        aggregate_id   text   NOT NULL,
        sequence       bigint NOT NULL CHECK (sequence >= 0),
        event_type     text   NOT NULL,
        event_version  text   NOT NULL,
        payload        json   NOT NULL,
        metadata       json   NOT NULL,
        PRIMARY KEY (aggregate_type, aggregate_id, sequence)
    )";

pub async fn open(pool: PgPool) -> anyhow::Result<Arc<impl Kitchen>> {
    sqlx::raw_sql(EVENTS).execute(&pool).await?;
    Ok(Arc::new(postgres_cqrs::<Order>(pool, vec![], ())))
}

impl Kitchen for PostgresCqrs<Order> {
    async fn serve_order(&self) -> anyhow::Result<()> {
        let (id, steps) = new_order();
        for step in steps {
            self.execute(&id, step).await?;
        }
        Ok(())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Order(Status);

impl Aggregate for Order {
    const TYPE: &'static str = "order";
    type Command = Step;
    type Event = OrderEvent;
    type Error = WrongStatus;
    type Services = ();

    async fn handle(
        &mut self,
        step: Step,
        _: &(),
        sink: &EventSink<Self>,
    ) -> Result<(), WrongStatus> {
        sink.write(step.decide(self.0)?, self).await;
        Ok(())
    }

    fn apply(&mut self, event: OrderEvent) {
        self.0 = event.status();
    }
}

impl DomainEvent for OrderEvent {
    fn event_type(&self) -> String {
        disintegrate::Event::name(self).into()
    }

    fn event_version(&self) -> String {
        "1".into()
    }
}
