import type { Geometry } from "geojson";
import { Circle, Pentagon, Route, Trash2 } from "lucide-react";
import { useState } from "react";
import { useChange } from "@/api/hooks";
import { graphql } from "@/gql";
import { distance } from "@/lib/format";
import { Features } from "@/map/Features";
import { kitchen, pointsOf } from "@/map/features";
import { Frame } from "@/map/MapView";
import { OnMap } from "@/map/SharedMap";
import { Button } from "@/ui/Button";
import { Ask } from "@/ui/Dialog";
import { Loaded } from "@/ui/States";
import { useRestaurants } from "../restaurants";
import { Drawing, type Shape } from "./Drawing";
import { usePlaces } from "./shapes";

const RemoveWaypoint = graphql(`mutation RemoveWaypoint($id: ID!) { removeWaypoint(id: $id) }`);
const RemoveCorridor = graphql(`mutation RemoveCorridor($id: ID!) { removeCorridor(id: $id) }`);

type Place = { id: string; name: string; geoJson: Geometry };

export function Places() {
  const [change, { waypoints, corridors, features }] = [useChange(), usePlaces()];
  const restaurants = useRestaurants().data;
  const [drawing, setDrawing] = useState<Shape>();
  const [shown, show] = useState<Place>();
  const isLoaded = restaurants && waypoints.data && corridors.data;
  const everything = isLoaded
    ? [...restaurants.map((it) => it.location), ...features.flatMap((it) => pointsOf(it.geometry))]
    : [];

  const line = (place: Place, detail: string, remove: () => unknown) => (
    <li key={place.id} className="row">
      <button type="button" className="entry grow" onClick={() => show(place)}>
        <strong className="grow clip">{place.name}</strong>
        <span className="muted small">{detail}</span>
      </button>
      <Ask
        button={{ look: "quiet", icon: Trash2, label: `Remove ${place.name}` }}
        title={`Remove ${place.name}?`}
        submit="Remove"
        look="danger"
        onSubmit={remove}
      />
    </li>
  );
  return (
    <>
      <OnMap>
        <Features
          of={[
            ...features,
            ...(restaurants ?? []).map(({ location, name }) => kitchen(location, { label: name })),
          ]}
        />
        <Frame subject={shown?.id ?? "all"} points={shown ? pointsOf(shown.geoJson) : everything} />
      </OnMap>
      {drawing ? (
        <Drawing shape={drawing} onDone={() => setDrawing(undefined)} />
      ) : (
        <>
          <h2>Waypoints</h2>
          <p className="muted">Every visit to one is recorded, with how long it lasted.</p>
          <div className="row">
            <Button icon={Circle} onClick={() => setDrawing("circle")}>
              Draw a circle
            </Button>
            <Button icon={Pentagon} onClick={() => setDrawing("polygon")}>
              Draw an area
            </Button>
          </div>
          <Loaded from={waypoints}>
            {(all) => (
              <ul>
                {all.map((it) =>
                  line(it, it.radiusMeters ? `${distance(it.radiusMeters)} around` : "Area", () =>
                    change(RemoveWaypoint, { id: it.id }),
                  ),
                )}
              </ul>
            )}
          </Loaded>
          <h2>Corridors</h2>
          <p className="muted">The road that a vehicle on a mission should keep to.</p>
          <div className="row">
            <Button icon={Route} onClick={() => setDrawing("corridor")}>
              Draw a corridor
            </Button>
          </div>
          <Loaded from={corridors}>
            {(all) => (
              <ul>
                {all.map((it) =>
                  line(it, `${distance(2 * it.halfWidthMeters)} wide`, () =>
                    change(RemoveCorridor, { id: it.id }),
                  ),
                )}
              </ul>
            )}
          </Loaded>
        </>
      )}
    </>
  );
}
