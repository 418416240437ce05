//! An evening's trade, across midnight in India, with figures that can be worked out by hand.

use chrono::TimeDelta;
use domain::permission::Caller;
use schema::{CorrelationId, Event, Id, Version};
use serde_json::json;
use store::{Append, NewEvent, Outcome, StreamChange};

use super::{App, Kitchen, User};

pub struct Evening {
    /// Bills 110,000 + 11,000 tax + 15,000 fee in VND.
    pub pho: Kitchen,
    /// Bills 110,000.00 + 8,547.00 tax + 2.55 fee in EUR.
    pub bistro: Kitchen,
    pub shipper: User,
}

impl App {
    pub async fn choose_time_zone(&self, zone: &str) {
        let choose = "mutation($zone: String!) { changeFleetSettings(input: { timeZone: $zone }) { timeZone } }";
        self.admin().ok(choose, json!({ "zone": zone })).await;
    }

    /// On 16 March, `pho` delivers an order and `bistro` takes one. After midnight that one is
    /// delivered, and `pho` has two orders cancelled, one failed, and the first partly refunded.
    pub async fn evening(&self) -> Evening {
        self.choose_time_zone("Asia/Kolkata").await;
        let pho = self.kitchen_with(json!({ "baseFee": "15000", "taxPercent": "10" })).await;
        let bistro = self
            .kitchen_with(json!({ "currency": "EUR", "baseFee": "2.55", "taxPercent": "7.77" }))
            .await;
        let (customer, dispatcher, shipper) =
            (self.customer(), self.dispatcher(), self.shipper().await);
        let seconds = |seconds| self.clock.advance(TimeDelta::seconds(seconds));
        seconds(13 * 3600 + 10 * 60); // 23:40 in India.

        let soup = pho.order_with(&customer, json!({ "tip": "5000" })).await;
        seconds(30);
        pho.staff.act("confirmOrder", &soup).await.unwrap();
        seconds(20);
        dispatcher.give("assignOrder", &soup, &shipper).await.unwrap();
        seconds(100);
        pho.staff.act("markReady", &soup).await.unwrap();
        seconds(10);
        shipper.act("pickUpOrder", &soup).await.unwrap();
        seconds(120);
        shipper.act("deliverOrder", &soup).await.unwrap();

        let steak = bistro.order_with(&customer, json!({ "tip": "0.10" })).await;
        bistro.staff.act("confirmOrder", &steak).await.unwrap();
        dispatcher.give("assignOrder", &steak, &shipper).await.unwrap();
        shipper.act("pickUpOrder", &steak).await.unwrap();
        seconds(1200);
        shipper.act("deliverOrder", &steak).await.unwrap();

        customer.act("cancelOrder", &pho.order(&customer).await).await.unwrap();
        pho.staff.act("rejectOrder", &pho.order(&customer).await).await.unwrap();
        let spilt = pho.confirmed_order(&customer).await;
        pho.staff.act("startPreparing", &spilt).await.unwrap();
        dispatcher.act_with("failOrder", &spilt, r#"reason: "spilt""#).await.unwrap();
        dispatcher.act_with("refundOrder", &soup, r#"amount: "1000""#).await.unwrap();
        self.settle().await;
        Evening { pho, bistro, shipper }
    }

    /// Appends events to a stream directly, as the tracker does.
    pub async fn record<E: Event>(&self, id: E::Id, events: &[E]) {
        let (store, caller) = (&self.node.store, Caller::system(self.tenant.as_str().into()));
        let versions = store.versions(&caller.tenant, E::STREAM, &[id.uuid()]).await.unwrap();
        let change = StreamChange {
            stream: E::stream(id),
            expected: versions.first().map_or(Version::EMPTY, |(_, version)| *version),
            events: events.iter().map(|event| NewEvent::new(event).unwrap()).collect(),
        };
        let (actor, correlation) = (caller.actor(), CorrelationId::generate());
        let append = Append {
            tenant: caller.tenant,
            actor,
            correlation,
            at: self.now(),
            streams: vec![change],
        };
        assert_eq!(store.append(append).await.unwrap(), Outcome::Appended);
    }
}
