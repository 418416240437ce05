//! `disintegrate`, with no listeners. Streams of four events need no snapshots.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use disintegrate::{Decision, NoSnapshot, StateMutate, StateQuery, serde::json::Json};
use disintegrate_postgres::{PgDecisionMaker, PgEventStore, decision_maker};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use crate::{
    order::{OrderEvent, Status, Step, WrongStatus, new_order},
    writers::Kitchen,
};

/// Its serializable transactions can fail with no real conflict, and a load does not see an event
/// until every earlier write has ended. Both pass, so a command is tried again for this long.
const KEEP_TRYING: Duration = Duration::from_secs(60);

/// One of its functions has a number in hexadecimal, which Postgres 15 cannot read.
const IN_DECIMAL: &str = "
    DO $$ BEGIN
        EXECUTE replace(pg_get_functiondef('event_store_begin_epoch'::regproc), '0xFFFFFFFF', '4294967295');
    END $$";

pub async fn open(pool: PgPool) -> anyhow::Result<Arc<impl Kitchen>> {
    let lenient = (*pool.connect_options()).clone().options([("check_function_bodies", "off")]);
    let (setting_up, json) = (PgPool::connect_with(lenient).await?, Json::<OrderEvent>::default);
    PgEventStore::<OrderEvent, _>::try_new(setting_up.clone(), json()).await?;
    sqlx::raw_sql(IN_DECIMAL).execute(&setting_up).await?;
    setting_up.close().await;
    let store = PgEventStore::new_uninitialized(pool, json());
    Ok(Arc::new(decision_maker(store, NoSnapshot)))
}

impl Kitchen for PgDecisionMaker<OrderEvent, Json<OrderEvent>, NoSnapshot> {
    async fn serve_order(&self) -> anyhow::Result<()> {
        let (id, steps) = new_order();
        for step in steps {
            let started = Instant::now();
            while let Err(error) = self.make(Take { id: id.clone(), step: step.clone() }).await {
                anyhow::ensure!(started.elapsed() < KEEP_TRYING, error);
            }
        }
        Ok(())
    }
}

#[derive(Clone, StateQuery, Serialize, Deserialize)]
#[state_query(OrderEvent)]
struct Order {
    #[id]
    order_id: String,
    status: Status,
}

impl StateMutate for Order {
    fn mutate(&mut self, event: OrderEvent) {
        self.status = event.status();
    }
}

struct Take {
    id: String,
    step: Step,
}

impl Decision for Take {
    type Event = OrderEvent;
    type StateQuery = Order;
    type Error = WrongStatus;

    fn state_query(&self) -> Order {
        Order { order_id: self.id.clone(), status: Status::Unknown }
    }

    fn process(&self, order: &Order) -> Result<Vec<OrderEvent>, WrongStatus> {
        Ok(vec![self.step.decide(order.status)?])
    }
}
