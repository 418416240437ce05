import "./fleet.css";
import { dayOf } from "@/lib/days";
import { BesideMap } from "@/map/SharedMap";
import { Loaded } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { useZone } from "../timeZone";
import { GpsFile } from "./GpsFile";
import { Places } from "./Places";
import { Vehicles } from "./Vehicles";

export default function Fleet() {
  return (
    <BesideMap label="Map of the fleet">
      <h1>Fleet</h1>
      <Loaded from={useZone()}>
        {({ now, fleetSettings: { timeZone } }) => (
          <Tabs
            label="Fleet"
            tabs={[
              {
                path: "/",
                name: "Vehicles",
                view: <Vehicles timeZone={timeZone} today={dayOf(Date.parse(now), timeZone)} />,
              },
              { path: "/places", name: "Places", view: <Places /> },
              { path: "/file", name: "GPS file", view: <GpsFile timeZone={timeZone} /> },
            ]}
          />
        )}
      </Loaded>
    </BesideMap>
  );
}
