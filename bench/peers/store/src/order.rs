//! An order's way through the kitchen, cut down from Waybill's: there is no menu to price it from,
//! and no permission to check.

use disintegrate::Event;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, PartialEq, Event, Serialize, Deserialize)]
pub enum OrderEvent {
    Placed {
        #[id]
        order_id: String,
        placement: Placement,
    },
    Confirmed {
        #[id]
        order_id: String,
    },
    PreparationStarted {
        #[id]
        order_id: String,
    },
    MadeReady {
        #[id]
        order_id: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    customer: String,
    restaurant: String,
    address: String,
    lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Line {
    dish: String,
    name: String,
    quantity: u32,
    price: u64,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Status {
    #[default]
    Unknown,
    Placed,
    Confirmed,
    Preparing,
    Ready,
}

/// Asks for an event, which may happen only in one status.
#[derive(Clone)]
pub struct Step {
    from: Status,
    event: OrderEvent,
}

#[derive(Debug, thiserror::Error)]
#[error("the order is {0:?}")]
pub struct WrongStatus(Status);

impl Step {
    pub fn decide(&self, status: Status) -> Result<OrderEvent, WrongStatus> {
        if status == self.from { Ok(self.event.clone()) } else { Err(WrongStatus(status)) }
    }
}

impl OrderEvent {
    pub fn status(&self) -> Status {
        match self {
            OrderEvent::Placed { .. } => Status::Placed,
            OrderEvent::Confirmed { .. } => Status::Confirmed,
            OrderEvent::PreparationStarted { .. } => Status::Preparing,
            OrderEvent::MadeReady { .. } => Status::Ready,
        }
    }
}

/// A new order's id, and its steps.
pub fn new_order() -> (String, [Step; 4]) {
    let order = Uuid::new_v4().to_string();
    let (id, any_id) = (|| order.clone(), || Uuid::max().to_string());
    let line =
        |name: &str, quantity, price| Line { dish: any_id(), name: name.into(), quantity, price };
    let placement = Placement {
        customer: "customer".into(),
        restaurant: any_id(),
        address: "12 Lê Lợi".into(),
        lines: vec![line("Phở bò", 1, 55_000), line("Bánh mì", 2, 35_000)],
    };
    let steps = [
        Step { from: Status::Unknown, event: OrderEvent::Placed { order_id: id(), placement } },
        Step { from: Status::Placed, event: OrderEvent::Confirmed { order_id: id() } },
        Step { from: Status::Confirmed, event: OrderEvent::PreparationStarted { order_id: id() } },
        Step { from: Status::Preparing, event: OrderEvent::MadeReady { order_id: id() } },
    ];
    (order, steps)
}
