import { useState } from "react";
import { useRoster } from "@/screens/live/roster";
import Shipper from "@/screens/shipper/Shipper";
import { Choice } from "@/ui/Field";
import { Loaded } from "@/ui/States";
import { StandIn } from "./StandIn";

export default function DemoShipper() {
  const [chosen, choose] = useState<string>();
  return (
    <Loaded from={useRoster()}>
      {(shippers) => {
        const party = chosen ?? shippers[0]?.id;
        return (
          <>
            <div className="demo-note">
              <Choice
                label="You are looking over the shoulder of"
                value={party}
                options={shippers.map(({ id, name }) => [id, name])}
                onChange={(event) => choose(event.target.value)}
              />
            </div>
            <StandIn as={{ role: "SHIPPER", subject: "visitor", party }}>
              <Shipper isOnlooker />
            </StandIn>
          </>
        );
      }}
    </Loaded>
  );
}
