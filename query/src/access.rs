//! A tenant's settings and tokens in GraphQL.

use async_graphql::{Context, Enum, ID, Object};
use domain::{grant, permission::Action, settings};
use projector::views::grants;
use store::Loaded;

use crate::{
    RequestContext, Result,
    dispatch::DispatchPolicy,
    paging::{Connection, connection, page, page_cost},
    values::{DateTime, id_of},
};

#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "schema::Role")]
pub enum Role {
    Admin,
    Dispatcher,
    Analyst,
    Restaurant,
    Shipper,
    Customer,
    Device,
    Gateway,
    /// The holder of a tracking link.
    Follower,
    /// A payment provider's adapter.
    Payments,
    /// Waybill's own timers and dispatcher.
    System,
}

pub struct Settings(pub Loaded<settings::Settings>);

/// What a tenant has chosen. An order keeps the timers and the proof rule that it was placed under.
#[Object]
impl Settings {
    /// A prepaid order that is not paid for this long is cancelled.
    async fn payment_minutes(&self) -> u32 {
        self.0.policies.patience.payment.0
    }

    /// An order that the kitchen does not answer for this long is cancelled.
    async fn confirmation_minutes(&self) -> u32 {
        self.0.policies.patience.confirmation.0
    }

    /// An order with no shipper for this long, and whose food is due, is raised to the dispatcher.
    async fn shipper_minutes(&self) -> u32 {
        self.0.policies.patience.shipper.0
    }

    /// An order whose shipper is silent for this long is raised to the dispatcher.
    async fn silence_minutes(&self) -> u32 {
        self.0.policies.patience.silence.0
    }

    /// How long a tracking link works.
    async fn tracking_link_minutes(&self) -> u32 {
        self.0.policies.tracking_link.0
    }

    /// Whether delivery needs the customer's PIN or a note.
    async fn proof_required(&self) -> bool {
        self.0.policies.proof_required
    }

    /// Whether anyone may start a guest session and order.
    async fn guests_allowed(&self) -> bool {
        self.0.policies.guests_allowed
    }

    async fn dispatch_policy(&self) -> DispatchPolicy {
        self.0.policies.dispatch.policy.into()
    }

    /// The time that dispatch allows at a restaurant, to park, collect and leave.
    async fn pickup_minutes(&self) -> u32 {
        self.0.policies.dispatch.pickup.0
    }

    /// The time that dispatch allows at a door.
    async fn dropoff_minutes(&self) -> u32 {
        self.0.policies.dispatch.dropoff.0
    }

    /// The subjects and parties that are shut out.
    async fn deactivated(&self) -> Vec<&str> {
        self.0.deactivated.iter().map(schema::Subject::as_str).collect()
    }
}

pub struct Grant(pub Loaded<grant::Grant>);

/// The right to hold a renewable token. The token itself is not kept.
#[Object]
impl Grant {
    async fn id(&self) -> ID {
        id_of(self.0.id)
    }

    async fn role(&self) -> Role {
        self.0.holder.role.into()
    }

    async fn subject(&self) -> &str {
        self.0.holder.subject.as_str()
    }

    /// The restaurant, shipper or vehicle acted for, if it is not the subject.
    async fn party(&self) -> Option<&str> {
        self.0.holder.party.as_ref().map(schema::Subject::as_str)
    }

    async fn issued_at(&self) -> DateTime {
        DateTime(self.0.issued_at)
    }

    async fn revoked_at(&self) -> Option<DateTime> {
        self.0.revoked_at.map(DateTime)
    }
}

#[derive(Default)]
pub struct AccessQuery;

#[Object]
impl AccessQuery {
    /// For admins.
    async fn settings(&self, ctx: &Context<'_>) -> Result<Settings> {
        let caller = ctx.caller_for(Action::Administer)?;
        Ok(Settings(ctx.reads().store.latest_settings(&caller.tenant).await?))
    }

    /// The tokens that have been issued, newest first. For admins.
    #[graphql(complexity = "page_cost(first, child_complexity)")]
    async fn grants(
        &self,
        ctx: &Context<'_>,
        first: Option<i64>,
        after: Option<String>,
    ) -> Result<Connection<Grant>> {
        let caller = ctx.caller_for(Action::Administer)?;
        let listed =
            grants::list(ctx.reads().store.pool(), &caller.tenant, page(first, after)?).await?;
        Ok(connection(listed, |grant| Some(Grant(grant))))
    }
}
