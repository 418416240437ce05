import { Store } from "lucide-react";
import { useChange, useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import { useViewer } from "@/session/viewer";
import { Dialog, Opens } from "@/ui/Dialog";
import { Amount, Check, TimeZone } from "@/ui/Field";
import { Form, type Values } from "@/ui/Form";
import { Share } from "@/ui/Share";
import { Loaded } from "@/ui/States";
import { toast } from "@/ui/Toasts";

const Read = graphql(`
  query Settings {
    settings {
      paymentMinutes confirmationMinutes shipperMinutes silenceMinutes trackingLinkMinutes proofRequired guestsAllowed
      dispatchPolicy
    }
    fleetSettings { timeZone vehicle { speedLimitKmh } courier { speedLimitKmh } }
  }
`);
const Save = graphql(`
  mutation SaveSettings($orders: SettingsInput!, $fleet: FleetSettingsInput!) {
    changeFleetSettings(input: $fleet) { timeZone }
    updateSettings(input: $orders) { guestsAllowed }
  }
`);

const TIMERS = [
  ["confirmationMinutes", "Kitchen answers within", "Or the order is cancelled."],
  ["paymentMinutes", "Payment comes within", "Or the order is cancelled."],
  ["shipperMinutes", "Shipper found within", "Or a dispatcher is told."],
  ["silenceMinutes", "Shipper silent at most", "Or a dispatcher is told."],
  ["trackingLinkMinutes", "Tracking link lasts", "From when it is made."],
] as const;

export function Settings() {
  const [change, { tenant }] = [useChange(), useViewer()];
  const save = async ({ text, number, flag }: Values) => {
    await change(Save, {
      orders: {
        ...Object.fromEntries(TIMERS.map(([name]) => [name, number(name)])),
        proofRequired: flag("proof"),
        guestsAllowed: flag("guests"),
        dispatchPolicy: flag("nearest") ? "NEAREST" : "BATCH",
      },
      fleet: {
        timeZone: text("timeZone"),
        vehicle: { speedLimitKmh: number("vehicleLimit") },
        courier: { speedLimitKmh: number("courierLimit") },
      },
    });
    toast("The settings are saved");
  };
  const shopDialog = (close: () => void) => (
    <Dialog title="Your shop" onClose={close}>
      <Share label="Shop link" link={`${location.origin}/shop/${encodeURIComponent(tenant)}`} />
    </Dialog>
  );
  return (
    <Loaded from={useRead(Read, {})}>
      {({ settings, fleetSettings: fleet }) => (
        <div className="measure">
          <Form submit="Save the settings" onSubmit={save}>
            <section className="card stack">
              <h2>Orders</h2>
              <div className="row wrap">
                <Check name="guests" defaultChecked={settings.guestsAllowed}>
                  Anyone with the shop's link may order
                </Check>
                {settings.guestsAllowed && (
                  <Opens icon={Store} dialog={shopDialog}>
                    Shop link
                  </Opens>
                )}
              </div>
              <Check name="proof" defaultChecked={settings.proofRequired}>
                Delivery needs the customer's PIN, or a note
              </Check>
              <Check name="nearest" defaultChecked={settings.dispatchPolicy === "NEAREST"}>
                Offer each order at once to the nearest shipper, with no planning
              </Check>
            </section>
            <section className="card stack">
              <h2>Timers, in minutes</h2>
              <div className="columns">
                {TIMERS.map(([name, label, hint]) => (
                  <Amount
                    key={name}
                    {...{ name, label, hint }}
                    step={1}
                    min={1}
                    defaultValue={settings[name]}
                    required
                  />
                ))}
              </div>
            </section>
            <section className="card stack">
              <h2>Fleet and reports</h2>
              <div className="columns">
                <TimeZone
                  label="Time zone"
                  name="timeZone"
                  defaultValue={fleet.timeZone}
                  hint="Where a day begins."
                />
                <Amount
                  label="Vehicles' speed limit"
                  name="vehicleLimit"
                  hint="In km/h."
                  defaultValue={fleet.vehicle.speedLimitKmh}
                  required
                />
                <Amount
                  label="Shippers' speed limit"
                  name="courierLimit"
                  hint="In km/h."
                  defaultValue={fleet.courier.speedLimitKmh}
                  required
                />
              </div>
            </section>
          </Form>
        </div>
      )}
    </Loaded>
  );
}
