import { VolumeX } from "lucide-react";
import type { KitchenFragment, OrderStatus, TicketFragment } from "@/gql/graphql";
import { canChime } from "@/lib/chime";
import { useSignal } from "@/lib/signal";
import { Badge } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Loaded, type Source } from "@/ui/States";
import { Ticket } from "./Ticket";

const COLUMNS: { name: string; statuses: OrderStatus[]; vacant: string }[] = [
  { name: "New", statuses: ["PLACED"], vacant: "New orders appear here, with a sound." },
  { name: "Cooking", statuses: ["CONFIRMED", "PREPARING"], vacant: "Nothing on the stove." },
  { name: "Waiting for pickup", statuses: ["READY_FOR_PICKUP"], vacant: "Nothing on the counter." },
];

export function Board({ tickets, kitchen }: { tickets: Source<TicketFragment[]>; kitchen: KitchenFragment }) {
  const hasSound = useSignal(canChime);
  return (
    <>
      <Loaded from={tickets}>
        {(all) => (
          <div className="board">
            {COLUMNS.map(({ name, statuses, vacant }) => {
              const orders = all.filter((order) => statuses.includes(order.status));
              return (
                <section key={name} className="stack" aria-label={name}>
                  <h2 className="row">
                    {name} <Badge>{orders.length}</Badge>
                  </h2>
                  {orders.map((order) => (
                    <Ticket key={order.id} order={order} usualMinutes={kitchen.preparationMinutes} />
                  ))}
                  {orders.length === 0 && <p className="vacant">{vacant}</p>}
                </section>
              );
            })}
          </div>
        )}
      </Loaded>
      {/* Any click turns it on. This is only something to click. */}
      {!hasSound && <Button icon={VolumeX}>The sound is off. Tap to turn it on</Button>}
    </>
  );
}
