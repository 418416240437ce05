//! Bounds the work that a node has in hand, and keeps room in it for every tenant.
//!
//! A request is let in once its body has arrived, so that a slow sender holds no place, and before
//! that body is parsed, so that a refusal costs little.

mod pool;

use std::sync::Arc;

use axum::body::Body;
use futures_util::StreamExt;
use query::{Problem, Result};
use schema::TenantId;

use self::pool::{Pool, Share};

/// A tenant that is alone can have half: a few full batches of the log.
const PLACES: usize = 2_048;
/// Large bodies and replies take many times their size in memory. Each weighs by how near it is to
/// its own limit, and this is the weight of one that reaches it.
const FULL_WEIGHT: usize = 1_024;
const TOTAL_WEIGHT: usize = 16 * FULL_WEIGHT;
const WEIGHTLESS_BYTES: usize = 16 << 10;

/// Callers with no token count as one tenant, `None`.
pub struct Admission {
    places: Arc<Pool>,
    weights: Arc<Pool>,
}

/// A request's part of the node, until it is dropped.
pub struct Ticket {
    _place: Share,
    pub weight: Weight,
}

/// What one body or reply counts for, until it is dropped.
pub struct Weight {
    share: Share,
    most_bytes: usize,
}

impl Admission {
    pub fn new() -> Admission {
        Admission { places: Pool::new(PLACES), weights: Pool::new(TOTAL_WEIGHT) }
    }

    /// Reads a request's body, and lets the request in if there is room.
    pub async fn admit(
        &self,
        tenant: Option<&TenantId>,
        body: Body,
        most_bytes: usize,
    ) -> Result<(Vec<u8>, Ticket)> {
        let mut weight = self.weight(tenant, most_bytes);
        let body = weight.read(body).await?;
        let ticket = self.enter(tenant, weight)?;
        // When the processors are the limit, requests queue unseen in their sockets. Going behind
        // those that are ready has them counted, and the excess refused, before any work is done.
        tokio::task::yield_now().await;
        Ok((body, ticket))
    }

    pub fn enter(&self, tenant: Option<&TenantId>, weight: Weight) -> Result<Ticket> {
        let mut place = self.places.share(tenant);
        place.grow_to(1).then_some(Ticket { _place: place, weight }).ok_or_else(overloaded)
    }

    /// For something that is still empty.
    pub fn weight(&self, tenant: Option<&TenantId>, most_bytes: usize) -> Weight {
        Weight { share: self.weights.share(tenant), most_bytes }
    }

    /// Whether a tenant is well on its way to being refused. Work that can be shed should be.
    pub fn is_strained(&self, tenant: &TenantId) -> bool {
        self.places.is_half_used_by(tenant)
    }
}

impl Weight {
    pub fn grow_to(&mut self, bytes: usize) -> Result<()> {
        let weight = || (bytes * FULL_WEIGHT).div_ceil(self.most_bytes);
        (bytes <= WEIGHTLESS_BYTES || self.share.grow_to(weight()))
            .then_some(())
            .ok_or_else(overloaded)
    }

    /// Weighs a body as it arrives, so that a sender pays for all that it holds.
    pub async fn read(&mut self, body: Body) -> Result<Vec<u8>> {
        let (mut chunks, mut length, mut kept) = (body.into_data_stream(), 0, Ok(Vec::new()));
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk
                .map_err(|error| Problem::malformed(format!("the body cannot be read: {error}")))?;
            length += chunk.len();
            if length > self.most_bytes {
                let message = format!("the body is over {} MiB", self.most_bytes >> 20);
                return Err(Problem::new("INVALID_INPUT", 413, message));
            }
            // With no room it is still read to its end, or the sender might miss the refusal.
            kept = kept.and_then(|mut bytes| {
                self.grow_to(length)?;
                bytes.extend_from_slice(&chunk);
                Ok(bytes)
            });
            if kept.is_err() {
                self.share.give_back();
            }
        }
        kept
    }
}

/// It is counted and not logged, since it may come many thousand times a second.
fn overloaded() -> Problem {
    metrics::counter!("waybill_requests_shed_total").increment(1);
    let message = "Waybill has too much in hand; try again";
    Problem { retry_after: Some(1), ..Problem::new(Problem::UNAVAILABLE, 503, message) }
}
