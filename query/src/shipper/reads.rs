//! Queries and subscriptions for shippers and offers.

use async_graphql::{Context, ID, Object, Subscription};
use async_stream::try_stream;
use domain::{
    Rejection,
    permission::{Action, Owners, Reach},
    shipper,
};
use futures_util::Stream;
use projector::views::assignments;

use super::{
    Shipper,
    offer::{Offer, OfferRecord},
};
use crate::{
    RequestContext, Result,
    follow::Follow,
    handover::hand_over,
    paging::{Connection, connection, page, page_cost},
    values::{any_id, find_id},
};

#[derive(Default)]
pub struct ShipperQuery;

#[Object]
impl ShipperQuery {
    /// The calling shipper, with their offer and remaining stops: all that a restarted app needs.
    async fn me(&self, ctx: &Context<'_>) -> Result<Shipper> {
        let caller = ctx.caller()?;
        let me = ctx.reads().visible(caller, Action::Carry, caller.party()).await?;
        Ok(Shipper(me.ok_or(Rejection::NotFound("shipper"))?))
    }

    /// The calling shipper's open offers. There is at most one.
    async fn my_offers(&self, ctx: &Context<'_>) -> Result<Vec<Offer>> {
        let Shipper(me) = self.me(ctx).await?;
        Ok(me.open_offer(ctx.reads().clock.now()).cloned().map(Offer).into_iter().collect())
    }

    /// A shipper, or null if there is none that the caller may see.
    async fn shipper(&self, ctx: &Context<'_>, id: ID) -> Result<Option<Shipper>> {
        Ok(ctx.reads().visible(ctx.caller()?, Action::SeeShipper, find_id(&id)).await?.map(Shipper))
    }

    /// Who carries what: the shippers, in the sequence in which they were registered. For staff.
    #[graphql(complexity = "page_cost(first, child_complexity)")]
    async fn shippers(
        &self,
        ctx: &Context<'_>,
        online: Option<bool>,
        #[graphql(desc = "Whether they are fetching or carrying an order.")] busy: Option<bool>,
        first: Option<i64>,
        after: Option<String>,
    ) -> Result<Connection<Shipper>> {
        let caller = ctx.caller()?;
        if !caller.may_for(Action::SeeShipper, Owners::default()) {
            return Err(Rejection::Forbidden.into());
        }
        let listed = assignments::shippers(
            ctx.reads().store.pool(),
            &caller.tenant,
            online,
            busy,
            page(first, after)?,
        );
        Ok(connection(listed.await?, |shipper| Some(Shipper(shipper))))
    }

    /// Offers and their outcomes, newest first: all of them for staff, and their own for a shipper.
    #[graphql(complexity = "page_cost(first, child_complexity)")]
    async fn offer_history(
        &self,
        ctx: &Context<'_>,
        shipper_id: Option<ID>,
        order_id: Option<ID>,
        first: Option<i64>,
        after: Option<String>,
    ) -> Result<Connection<OfferRecord>> {
        let caller = ctx.caller()?;
        let (mut shipper, order) = (shipper_id.as_ref().map(any_id), order_id.as_ref().map(any_id));
        if caller.permit(Action::SeeShipper)? == Reach::Own {
            shipper = Some(caller.own(shipper));
        }
        let listed = assignments::offers(
            ctx.reads().store.pool(),
            &caller.tenant,
            shipper,
            order,
            page(first, after)?,
        );
        Ok(connection(listed.await?, |offer| Some(OfferRecord(offer))))
    }
}

#[derive(Default)]
pub struct ShipperSubscription;

#[Subscription]
impl ShipperSubscription {
    /// The calling shipper's open offer, if there is one, and then each new one.
    async fn offers(&self, ctx: &Context<'_>) -> Result<impl Stream<Item = Result<Offer>>> {
        let (reads, caller) = (ctx.reads(), ctx.caller()?);
        let mut me = Follow::<shipper::Shipper>::start(reads, caller, caller.as_shipper()?).await?;
        let (clock, mut told) = (reads.clock.clone(), None);
        Ok(hand_over(
            ctx,
            try_stream! {
                loop {
                    if let Some(offer) = me.state.open_offer(clock.now()).filter(|offer| told != Some(offer.id)) {
                        told = Some(offer.id);
                        yield Offer(offer.clone());
                    }
                    me.advance().await?;
                }
            },
        ))
    }
}
