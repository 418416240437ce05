import { Inbox, RotateCw } from "lucide-react";
import { useChange, useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import { count, dateAndTime, SECOND, words } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Action } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Empty, Loaded } from "@/ui/States";
import { toast } from "@/ui/Toasts";

const Read = graphql(`
  query Deliveries($id: ID!) {
    webhook(id: $id) { deliveries(first: 30) { nodes { id eventType status attempts lastAttemptAt error } } }
  }
`);
const Redeliver = graphql(
  `mutation Redeliver($id: ID!, $delivery: ID) { redeliverWebhook(id: $id, deliveryId: $delivery) }`,
);

const TONES = { PENDING: "warning", DELIVERED: "good", FAILED: "danger" } as const;

export function Deliveries({ id: webhook, onClose }: { id: string; onClose: () => void }) {
  const change = useChange();
  const redeliver = async (delivery?: string) => {
    const { redeliverWebhook } = await change(Redeliver, { id: webhook, delivery });
    toast(`${count(redeliverWebhook, "event")} will be sent again`);
  };
  return (
    <Dialog title="Latest deliveries" onClose={onClose}>
      <Loaded from={useRead(Read, { id: webhook }, { every: 3 * SECOND })}>
        {(data) =>
          data.webhook?.deliveries.nodes.length ? (
            <ul className="stack">
              {data.webhook.deliveries.nodes.map(
                ({ id, eventType, status, attempts, lastAttemptAt, error }) => (
                  <li key={id} className="row">
                    <span className="stack tight grow">
                      <strong>{eventType}</strong>
                      <span className="muted small">
                        {[lastAttemptAt && dateAndTime(lastAttemptAt), count(attempts, "try", "tries"), error]
                          .filter(Boolean)
                          .join(" · ")}
                      </span>
                    </span>
                    <Badge tone={TONES[status]}>{words(status)}</Badge>
                    <Action look="quiet" icon={RotateCw} label="Send again" run={() => redeliver(id)} />
                  </li>
                ),
              )}
            </ul>
          ) : (
            <Empty icon={Inbox} title="Nothing has been sent yet" />
          )
        }
      </Loaded>
      <Action icon={RotateCw} run={() => redeliver()}>
        Send all that failed again
      </Action>
    </Dialog>
  );
}
