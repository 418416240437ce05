//! What each vehicle did on each day.

use async_graphql::{Context, ID, Object};
use domain::{Rejection, permission::Action};
use projector::views::trips;

use super::{Vehicle, scope};
use crate::{
    RequestContext, Result,
    paging::{Connection, connection, dated_page, page_cost},
    values::{Date, id_of},
};

const MAX_DAYS: i64 = 366;

#[derive(Default)]
pub struct TotalsQuery;

#[Object]
impl TotalsQuery {
    /// By day and then vehicle, in the fleet's time zone. A trip counts whole on the day that it began.
    #[graphql(complexity = "page_cost(first, child_complexity)")]
    async fn daily_totals(
        &self,
        ctx: &Context<'_>,
        vehicle_id: Option<ID>,
        first_day: Date,
        #[graphql(desc = "It is included. By default it is the first.")] last_day: Option<Date>,
        first: Option<i64>,
        after: Option<String>,
    ) -> Result<Connection<DayTotals>> {
        let vehicle = scope(ctx, Action::SeeVehicle, vehicle_id.as_ref())?;
        let days = first_day.0..=last_day.unwrap_or(first_day).0;
        if !(0..MAX_DAYS).contains(&(*days.end() - *days.start()).num_days()) {
            let reason = format!("must be within the {MAX_DAYS} days from firstDay");
            return Err(Rejection::invalid("lastDay", reason).into());
        }
        let (store, tenant) = (&ctx.reads().store, &ctx.caller()?.tenant);
        let zone = store.fleet(tenant).await?.time_zone;
        let totals = trips::daily_totals(
            store.pool(),
            tenant,
            vehicle,
            zone,
            days,
            dated_page(first, after)?,
        );
        Ok(connection(totals.await?, |totals| Some(DayTotals(totals))))
    }
}

pub struct DayTotals(trips::DayTotals);

/// What one vehicle did on one day.
#[Object]
impl DayTotals {
    async fn day(&self) -> Date {
        Date(self.0.day)
    }

    async fn vehicle_id(&self) -> ID {
        id_of(self.0.vehicle)
    }

    async fn vehicle(&self, ctx: &Context<'_>) -> Result<Option<Vehicle>> {
        Vehicle::find(ctx, self.0.vehicle).await
    }

    async fn trips(&self) -> i64 {
        self.0.trips
    }

    async fn stops(&self) -> i64 {
        self.0.stops
    }

    async fn alerts(&self) -> i64 {
        self.0.alerts
    }

    async fn distance_meters(&self) -> f64 {
        self.0.distance_meters
    }

    async fn moving_seconds(&self) -> i64 {
        self.0.moving_seconds
    }

    async fn idle_seconds(&self) -> i64 {
        self.0.idle_seconds
    }

    async fn top_speed_kmh(&self) -> f64 {
        self.0.top_speed_kmh
    }

    async fn fuel_used_percent(&self) -> Option<f64> {
        self.0.fuel_used_percent
    }

    async fn fuel_used_litres(&self) -> Option<f64> {
        self.0.fuel_used_litres
    }
}
