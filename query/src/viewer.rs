//! What an app needs to know before anything else: who it is, and what time it is.

use async_graphql::{Context, ID, Object, SimpleObject};

use crate::{RequestContext, Result, access::Role, values::DateTime};

/// The caller, as their token says.
#[derive(SimpleObject)]
pub struct Viewer {
    tenant: ID,
    role: Role,
    subject: String,
    /// The restaurant, shipper, vehicle or order acted for. By default it is the subject.
    party: ID,
    /// Whether `renewToken` works for this token.
    renewable: bool,
}

#[derive(Default)]
pub struct ViewerQuery;

#[Object]
impl ViewerQuery {
    /// For anyone with a token.
    async fn viewer(&self, ctx: &Context<'_>) -> Result<Viewer> {
        let caller = ctx.caller()?;
        Ok(Viewer {
            tenant: caller.tenant.as_str().into(),
            role: caller.role.into(),
            subject: caller.subject.to_string(),
            party: caller.party.as_str().into(),
            renewable: caller.grant.is_some(),
        })
    }

    /// The clock that deadlines and ETAs go by. Count down from it, as a phone's own may be wrong.
    async fn now(&self, ctx: &Context<'_>) -> Result<DateTime> {
        ctx.caller()?;
        Ok(DateTime(ctx.reads().clock.now()))
    }
}
