import { RefreshCw, Truck } from "lucide-react";
import { useState } from "react";
import { usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import { Features } from "@/map/Features";
import { OnMap } from "@/map/SharedMap";
import { Action } from "@/ui/Button";
import { Choice, Field } from "@/ui/Field";
import { Empty, Loaded } from "@/ui/States";
import { useHistory } from "./history";
import { JourneyView } from "./JourneyView";
import { usePlaces } from "./shapes";

const Read = graphql(`
  query FleetVehicles($after: String) {
    page: vehicles(first: 500, after: $after) { nodes { id name profile } pageInfo { ...PageInfo } }
  }
`);

export function Vehicles({ timeZone, today }: { timeZone: string; today: string }) {
  const [chosen, choose] = useState<string>();
  const [day, setDay] = useState(today);
  const { features } = usePlaces();
  return (
    <Loaded from={usePages(Read, {}, { all: true })}>
      {(all) => {
        const vehicles = all.toSorted(
          (a, b) => Number(b.profile === "VEHICLE") - Number(a.profile === "VEHICLE"),
        );
        const id = chosen ?? vehicles[0]?.id;
        if (!id) {
          return (
            <Empty icon={Truck} title="No vehicles yet">
              Add a tracker or a shipper on the Admin screen, or try a GPS file.
            </Empty>
          );
        }
        return (
          <>
            <div className="columns">
              <Choice
                label="Vehicle"
                value={id}
                options={vehicles.map(({ id, name }) => [id, name])}
                onChange={(event) => choose(event.target.value)}
              />
              <Field
                label="Day"
                type="date"
                value={day}
                onChange={({ target }) => target.value && setDay(target.value)}
              />
            </div>
            <OnMap>
              <Features of={features} />
            </OnMap>
            <VehicleDay key={`${id} ${day}`} id={id} day={day} timeZone={timeZone} />
          </>
        );
      }}
    </Loaded>
  );
}

function VehicleDay({ id, day, timeZone }: { id: string; day: string; timeZone: string }) {
  const history = useHistory(id, day, timeZone);
  return (
    <Loaded from={history}>
      {(journey) => (
        <>
          <JourneyView journey={journey} timeZone={timeZone} />
          <Action icon={RefreshCw} run={() => history.refetch({ throwOnError: true })}>
            Refresh
          </Action>
        </>
      )}
    </Loaded>
  );
}
