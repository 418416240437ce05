//! The one mutation on the views.

use async_graphql::{Context, Object};
use domain::{Rejection, permission::Action};
use query::{
    RequestContext, Result,
    projections::{self, Projection},
};

const UNKNOWN: Rejection = Rejection::NotFound("projection");

#[derive(Default)]
pub struct ProjectionMutation;

#[Object]
impl ProjectionMutation {
    /// For admins: tries again to apply the tenant's parked streams. Those that still fail stay.
    #[graphql(complexity = 10_000)]
    async fn retry_parked_streams(
        &self,
        ctx: &Context<'_>,
        projection: String,
    ) -> Result<Projection> {
        let tenant = &ctx.caller_for(Action::Administer)?.tenant;
        let view = projector::projections().into_iter().find(|view| view.name == projection);
        projector::retry_parked(&ctx.reads().store, &view.ok_or(UNKNOWN)?, Some(tenant)).await?;
        let after = projections::all(ctx).await?.into_iter().find(|view| view.name == projection);
        Ok(after.ok_or(UNKNOWN)?)
    }
}
