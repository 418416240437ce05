//! Missions, and how far each has got.

use std::collections::HashMap;

use async_graphql::{ComplexObject, Context, Enum, ID, Object, SimpleObject};
use projector::views::trips;
use schema::{MissionId, TenantId, VehicleId, WaypointId, events::track::Milestone, fleet};

use super::{Corridor, Waypoint};
use crate::{
    RequestContext, Result,
    lookup::{Lookup, Sources},
    values::{DateTime, id_of},
};

pub struct Mission(pub VehicleId, pub fleet::Mission);

/// A vehicle's ordered waypoints, and the corridor that it should keep to.
#[Object]
impl Mission {
    async fn id(&self) -> ID {
        id_of(self.1.id)
    }

    async fn vehicle_id(&self) -> ID {
        id_of(self.0)
    }

    async fn starts_at(&self) -> DateTime {
        DateTime(self.1.from)
    }

    /// When it was ended, or when the next one starts.
    async fn ends_at(&self) -> Option<DateTime> {
        self.1.until.map(DateTime)
    }

    /// Null if it has none, or the corridor has been removed.
    async fn corridor(&self, ctx: &Context<'_>) -> Result<Option<Corridor>> {
        let Some(id) = self.1.corridor else { return Ok(None) };
        Ok(super::fleet(ctx)
            .await?
            .and_then(|fleet| fleet.corridors.get(&id).cloned())
            .map(Corridor))
    }

    /// Its waypoints, in order.
    #[graphql(complexity = "20 * child_complexity")]
    async fn steps(&self, ctx: &Context<'_>) -> Result<Vec<MissionStep>> {
        let reached =
            ctx.reads().look_up::<Milestones>(ctx.caller()?, self.1.id).await?.unwrap_or_default();
        let furthest = reached.iter().map(|milestone| milestone.index).max();
        let steps = (0..).zip(&self.1.waypoints).map(|(index, &waypoint)| {
            let milestone = reached.iter().find(|milestone| milestone.index == index);
            let status = match milestone {
                Some(_) => MissionStepStatus::Reached,
                None if Some(index) < furthest => MissionStepStatus::Skipped,
                None => MissionStepStatus::Pending,
            };
            MissionStep {
                waypoint,
                status,
                reached_at: milestone.map(|it| DateTime(it.reached_at)),
            }
        });
        Ok(steps.collect())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Enum)]
pub enum MissionStepStatus {
    Pending,
    Reached,
    /// A later waypoint was reached first.
    Skipped,
}

#[derive(SimpleObject)]
#[graphql(complex)]
pub struct MissionStep {
    #[graphql(skip)]
    waypoint: WaypointId,
    status: MissionStepStatus,
    reached_at: Option<DateTime>,
}

#[ComplexObject]
impl MissionStep {
    /// Null if it has been removed.
    async fn waypoint(&self, ctx: &Context<'_>) -> Result<Option<Waypoint>> {
        Waypoint::find(ctx, self.waypoint).await
    }
}

struct Milestones;

impl Lookup for Milestones {
    type Key = MissionId;
    type Value = Vec<Milestone>;

    async fn fetch(
        from: &Sources,
        tenant: &TenantId,
        ids: &[MissionId],
    ) -> Result<HashMap<MissionId, Vec<Milestone>>> {
        let mut by_mission: HashMap<_, Vec<_>> = HashMap::new();
        for milestone in trips::milestones(from.store.pool(), tenant, ids).await? {
            by_mission.entry(milestone.mission).or_default().push(milestone);
        }
        Ok(by_mission)
    }
}
