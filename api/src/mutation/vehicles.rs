//! Mutations on vehicles, their devices and their missions.

use async_graphql::{Context, ID, InputObject, Object};
use command::vehicles::{AssignDevice, AssignMission, EndMission, RegisterVehicle, UpdateVehicle};
use query::{
    Result,
    fleet::{Mission, Profile, SpeedUnit, Vehicle},
    values::{DateTime, any_id},
};

use super::execute;

#[derive(InputObject)]
pub struct RegisterVehicleInput {
    idempotency_key: Option<String>,
    name: String,
    /// What its tracker calls itself: an IMEI, an app's id, or OwnTracks' `user/device`.
    device_ident: Option<String>,
    /// `VEHICLE` if not given.
    profile: Option<Profile>,
    /// `KNOTS` if not given.
    speed_unit: Option<SpeedUnit>,
}

/// What is left out stays as it is.
#[derive(InputObject)]
pub struct UpdateVehicleInput {
    id: ID,
    name: Option<String>,
    profile: Option<Profile>,
    speed_unit: Option<SpeedUnit>,
}

#[derive(InputObject)]
pub struct AssignMissionInput {
    idempotency_key: Option<String>,
    vehicle_id: ID,
    /// In the sequence in which they are to be reached.
    waypoint_ids: Vec<ID>,
    corridor_id: Option<ID>,
    /// Now, if not given.
    starts_at: Option<DateTime>,
}

#[derive(Default)]
pub struct VehicleMutation;

#[Object]
impl VehicleMutation {
    /// For admins. A device that another vehicle has is a `CONFLICT`.
    async fn register_vehicle(
        &self,
        ctx: &Context<'_>,
        input: RegisterVehicleInput,
    ) -> Result<Vehicle> {
        let RegisterVehicleInput { idempotency_key, name, device_ident, profile, speed_unit } =
            input;
        let (profile, speed_unit) = (profile.map(Into::into), speed_unit.map(Into::into));
        execute(ctx, RegisterVehicle { idempotency_key, name, device_ident, profile, speed_unit })
            .await
            .map(Vehicle)
    }

    /// For admins.
    async fn update_vehicle(
        &self,
        ctx: &Context<'_>,
        input: UpdateVehicleInput,
    ) -> Result<Vehicle> {
        let UpdateVehicleInput { id, name, profile, speed_unit } = input;
        let (profile, speed_unit) = (profile.map(Into::into), speed_unit.map(Into::into));
        execute(ctx, UpdateVehicle { id: any_id(&id), name, profile, speed_unit })
            .await
            .map(Vehicle)
    }

    /// For admins. It moves a device here, with its speed unit, from any vehicle that has it. What it
    /// recorded until now stays with that vehicle. With no ident, this vehicle is left with no device.
    async fn assign_device(
        &self,
        ctx: &Context<'_>,
        vehicle_id: ID,
        device_ident: Option<String>,
    ) -> Result<Vehicle> {
        execute(ctx, AssignDevice { vehicle: any_id(&vehicle_id), ident: device_ident })
            .await
            .map(Vehicle)
    }

    /// For admins and dispatchers. The vehicle's earlier mission ends where this one starts.
    async fn assign_mission(
        &self,
        ctx: &Context<'_>,
        input: AssignMissionInput,
    ) -> Result<Mission> {
        let vehicle = any_id(&input.vehicle_id);
        let command = AssignMission {
            idempotency_key: input.idempotency_key,
            vehicle,
            waypoints: input.waypoint_ids.iter().map(any_id).collect(),
            corridor: input.corridor_id.as_ref().map(any_id),
            starts_at: input.starts_at.map(|at| at.0),
        };
        Ok(Mission(vehicle, execute(ctx, command).await?))
    }

    /// For admins and dispatchers.
    async fn end_mission(
        &self,
        ctx: &Context<'_>,
        vehicle_id: ID,
        mission_id: ID,
    ) -> Result<Mission> {
        let vehicle = any_id(&vehicle_id);
        Ok(Mission(
            vehicle,
            execute(ctx, EndMission { vehicle, mission: any_id(&mission_id) }).await?,
        ))
    }
}
