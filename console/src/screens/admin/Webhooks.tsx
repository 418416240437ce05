import { KeyRound, Pause, Play, Plus, Trash2, Webhook } from "lucide-react";
import { useState } from "react";
import { useChange, useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import { number, SECOND } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { Action } from "@/ui/Button";
import { Ask, Dialog, Opens } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import type { Values } from "@/ui/Form";
import { Copyable } from "@/ui/Share";
import { Empty } from "@/ui/States";
import { Listing } from "@/ui/Table";
import { Deliveries } from "./Deliveries";
import { Intro } from "./Intro";

const Read = graphql(`query Webhooks { webhooks { id url events isPaused pendingDeliveries } }`);
const Create = graphql(
  `mutation CreateWebhook($input: CreateWebhookInput!) { createWebhook(input: $input) { id } }`,
);
const SetPaused = graphql(`
  mutation PauseWebhook($id: ID!, $isPaused: Boolean!) { updateWebhook(id: $id, input: { isPaused: $isPaused }) { id } }
`);
const Delete = graphql(`mutation DeleteWebhook($id: ID!) { deleteWebhook(id: $id) }`);
const Reveal = graphql(
  `mutation RevealSecret($id: ID!, $rotate: Boolean!) { revealWebhookSecret(id: $id, rotate: $rotate) }`,
);

export function Webhooks() {
  const [change, read] = [useChange(), useRead(Read, {}, { every: 5 * SECOND })];
  const create = ({ text, idempotencyKey }: Values) =>
    change(Create, {
      input: {
        url: text("url"),
        events: text("events")
          .split(/[\s,]+/)
          .filter(Boolean),
        idempotencyKey,
      },
    });
  return (
    <>
      <Intro text="Waybill posts each event to these addresses, signed, and retries until it is taken.">
        <Ask
          button={{ look: "primary", icon: Plus, children: "Add a webhook" }}
          title="Add a webhook"
          submit="Save"
          onSubmit={create}
        >
          <Field label="Address" name="url" type="url" placeholder="https://" required />
          <Field
            label="Events"
            name="events"
            placeholder="OrderPlaced, OrderDelivered"
            hint="Leave it empty for all of them."
          />
        </Ask>
      </Intro>
      <Listing
        label="Webhooks"
        from={{ data: read.data?.webhooks, error: read.error, refetch: read.refetch }}
        keyOf={({ id }) => id}
        empty={<Empty icon={Webhook} title="No webhooks yet" />}
        columns={[
          { name: "Address", cell: ({ url }) => <code>{url}</code> },
          { name: "Events", cell: ({ events }) => events?.join(", ") || "All" },
          {
            name: "State",
            cell: ({ isPaused }) => (
              <Badge tone={isPaused ? "neutral" : "good"}>{isPaused ? "Paused" : "On"}</Badge>
            ),
          },
          { name: "Waiting", right: true, cell: ({ pendingDeliveries }) => number(pendingDeliveries) },
        ]}
        actions={({ id, isPaused }) => (
          <>
            <Opens dialog={(close) => <Deliveries id={id} onClose={close} />}>Deliveries</Opens>
            <Secret id={id} />
            <Action
              look="quiet"
              icon={isPaused ? Play : Pause}
              label={isPaused ? "Resume" : "Pause"}
              run={() => change(SetPaused, { id, isPaused: !isPaused })}
            />
            <Ask
              button={{ look: "quiet", icon: Trash2, label: "Delete" }}
              title="Delete this webhook?"
              submit="Delete"
              look="danger"
              onSubmit={() => change(Delete, { id })}
            />
          </>
        )}
      />
    </>
  );
}

function Secret({ id }: { id: string }) {
  const change = useChange();
  const [secret, setSecret] = useState<string>();
  const reveal = async (rotate: boolean) =>
    setSecret((await change(Reveal, { id, rotate })).revealWebhookSecret);
  return (
    <>
      <Action look="quiet" icon={KeyRound} label="Signing secret" run={() => reveal(false)} />
      {secret && (
        <Dialog title="Signing secret" onClose={() => setSecret(undefined)}>
          <Copyable label="For any Standard Webhooks library" value={secret} />
          <Action look="quiet" run={() => reveal(true)}>
            Replace it with a new one
          </Action>
        </Dialog>
      )}
    </>
  );
}
