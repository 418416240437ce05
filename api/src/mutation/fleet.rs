//! Mutations on waypoints, corridors and the fleet's settings.

use async_graphql::{Context, ID, InputObject, Object};
use command::fleet::{
    AddCorridor, AddWaypoints, ChangeFleetSettings, EditCorridor, EditWaypoint, Remove,
};
use query::{
    Result,
    fleet::{Corridor, FleetSettings, GeoJson, ThresholdsInput, Waypoint},
    values::any_id,
};
use schema::fleet::{EngineSettings, Profile};

use super::execute;

#[derive(InputObject)]
pub struct AddWaypointsInput {
    idempotency_key: Option<String>,
    /// Each Point or Polygon in it becomes a waypoint.
    geo_json: GeoJson,
    /// For the shapes that have no `name` property.
    name: Option<String>,
    /// For the Points that have no `radius` property.
    radius_meters: Option<f64>,
}

/// What is left out stays as it is.
#[derive(InputObject)]
pub struct EditWaypointInput {
    id: ID,
    name: Option<String>,
    geo_json: Option<GeoJson>,
    radius_meters: Option<f64>,
}

#[derive(InputObject)]
pub struct AddCorridorInput {
    idempotency_key: Option<String>,
    name: String,
    /// One LineString.
    geo_json: GeoJson,
    /// How far to either side of the line is still inside.
    half_width_meters: f64,
}

/// What is left out stays as it is.
#[derive(InputObject)]
pub struct EditCorridorInput {
    id: ID,
    name: Option<String>,
    geo_json: Option<GeoJson>,
    half_width_meters: Option<f64>,
}

/// What is left out stays as it is.
#[derive(InputObject)]
pub struct FleetSettingsInput {
    /// Such as `Europe/Warsaw`.
    time_zone: Option<String>,
    vehicle: Option<ThresholdsInput>,
    courier: Option<ThresholdsInput>,
}

#[derive(Default)]
pub struct FleetMutation;

#[Object]
impl FleetMutation {
    /// For admins and dispatchers. It adds all of the shapes, or none.
    async fn add_waypoints(
        &self,
        ctx: &Context<'_>,
        input: AddWaypointsInput,
    ) -> Result<Vec<Waypoint>> {
        let AddWaypointsInput {
            idempotency_key,
            geo_json: GeoJson(geo_json),
            name,
            radius_meters: radius,
        } = input;
        let added = execute(ctx, AddWaypoints { idempotency_key, geo_json, name, radius }).await?;
        Ok(added.into_iter().map(Waypoint).collect())
    }

    /// For admins and dispatchers.
    async fn edit_waypoint(&self, ctx: &Context<'_>, input: EditWaypointInput) -> Result<Waypoint> {
        let EditWaypointInput { id, name, geo_json, radius_meters: radius } = input;
        let geo_json = geo_json.map(|json| json.0);
        execute(ctx, EditWaypoint { id: any_id(&id), name, geo_json, radius }).await.map(Waypoint)
    }

    /// For admins and dispatchers. False if it was not there.
    async fn remove_waypoint(&self, ctx: &Context<'_>, id: ID) -> Result<bool> {
        execute(ctx, Remove::Waypoint(any_id(&id))).await
    }

    /// For admins and dispatchers.
    async fn add_corridor(&self, ctx: &Context<'_>, input: AddCorridorInput) -> Result<Corridor> {
        let AddCorridorInput {
            idempotency_key,
            name,
            geo_json: GeoJson(geo_json),
            half_width_meters: half_width,
        } = input;
        execute(ctx, AddCorridor { idempotency_key, name, geo_json, half_width })
            .await
            .map(Corridor)
    }

    /// For admins and dispatchers.
    async fn edit_corridor(&self, ctx: &Context<'_>, input: EditCorridorInput) -> Result<Corridor> {
        let EditCorridorInput { id, name, geo_json, half_width_meters: half_width } = input;
        let geo_json = geo_json.map(|json| json.0);
        execute(ctx, EditCorridor { id: any_id(&id), name, geo_json, half_width })
            .await
            .map(Corridor)
    }

    /// For admins and dispatchers. False if it was not there.
    async fn remove_corridor(&self, ctx: &Context<'_>, id: ID) -> Result<bool> {
        execute(ctx, Remove::Corridor(any_id(&id))).await
    }

    /// For admins. The thresholds hold for fixes from now on; `replayHistory` applies them to the past.
    async fn change_fleet_settings(
        &self,
        ctx: &Context<'_>,
        input: FleetSettingsInput,
    ) -> Result<FleetSettings> {
        let FleetSettingsInput { time_zone, vehicle, courier } = input;
        let thresholds = move |old: EngineSettings| match old.profile {
            Profile::Vehicle => vehicle.unwrap_or_default().over(old),
            Profile::Courier => courier.unwrap_or_default().over(old),
        };
        execute(ctx, ChangeFleetSettings { time_zone, thresholds }).await.map(FleetSettings)
    }
}
