import { Bike, Plus } from "lucide-react";
import { useChange, usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import { Badge } from "@/ui/Badge";
import { Ask } from "@/ui/Dialog";
import { Field } from "@/ui/Field";
import type { Values } from "@/ui/Form";
import { Empty } from "@/ui/States";
import { Listing } from "@/ui/Table";
import { Deactivation, useDeactivated } from "./Deactivation";
import { Intro } from "./Intro";
import { SignInLink } from "./SignInLink";

const Read = graphql(`
  query AdminShippers($after: String) {
    page: shippers(after: $after) { nodes { id name phone region online } pageInfo { ...PageInfo } }
  }
`);
const Register = graphql(
  `mutation RegisterShipper($input: RegisterShipperInput!) { registerShipper(input: $input) { id } }`,
);

export function Shippers() {
  const [change, pages, deactivated] = [useChange(), usePages(Read, {}), useDeactivated()];
  const register = ({ text, optional, idempotencyKey }: Values) =>
    change(Register, {
      input: { name: text("name"), phone: optional("phone"), region: text("region"), idempotencyKey },
    });
  return (
    <>
      <Intro text="A shipper opens their sign-in link on their own phone, and goes online.">
        <Ask
          button={{ look: "primary", icon: Plus, children: "Add a shipper" }}
          title="Add a shipper"
          submit="Save"
          onSubmit={register}
        >
          <Field label="Name" name="name" hint="Customers see it." required />
          <Field label="Phone" name="phone" type="tel" />
          <Field
            label="Region"
            name="region"
            hint="They get the orders of this region's restaurants."
            defaultValue="default"
            required
          />
        </Ask>
      </Intro>
      <Listing
        label="Shippers"
        from={pages}
        keyOf={({ id }) => id}
        empty={<Empty icon={Bike} title="No shippers yet" />}
        columns={[
          { name: "Name", cell: ({ name }) => <strong>{name || "Erased"}</strong> },
          {
            name: "State",
            cell: ({ id, online }) =>
              deactivated.has(id) ? (
                <Badge tone="danger">Deactivated</Badge>
              ) : (
                <Badge tone={online ? "good" : "neutral"}>{online ? "Online" : "Offline"}</Badge>
              ),
          },
          { name: "Phone", cell: ({ phone }) => phone },
          { name: "Region", cell: ({ region }) => region },
        ]}
        actions={({ id, name }) => (
          <>
            <SignInLink holder="SHIPPER" id={id} name={name} />
            <Deactivation id={id} name={name} isDeactivated={deactivated.has(id)} />
          </>
        )}
      />
    </>
  );
}
