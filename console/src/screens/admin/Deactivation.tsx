import { UserCheck, UserX } from "lucide-react";
import { useChange, useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import { session } from "@/session/storage";
import { Action } from "@/ui/Button";
import { Ask } from "@/ui/Dialog";

const Deactivated = graphql(`query Deactivated { settings { deactivated } }`);
const Deactivate = graphql(`mutation Deactivate($id: ID!) { deactivate(subject: $id) { deactivated } }`);
const Reactivate = graphql(`mutation Reactivate($id: ID!) { reactivate(subject: $id) { deactivated } }`);

export const useDeactivated = () => new Set(useRead(Deactivated, {}).data?.settings.deactivated);

export function Deactivation({
  id,
  name,
  isDeactivated,
}: {
  id: string;
  name: string;
  isDeactivated: boolean;
}) {
  const change = useChange();
  // The demo's town cannot go on with one of its people shut out.
  if (session.get()?.isDemo) return null;
  return isDeactivated ? (
    <Action
      look="quiet"
      icon={UserCheck}
      label={`Reactivate ${name}`}
      run={() => change(Reactivate, { id })}
    />
  ) : (
    <Ask
      button={{ look: "quiet", icon: UserX, label: `Deactivate ${name}` }}
      title={`Deactivate ${name}?`}
      submit="Deactivate"
      look="danger"
      onSubmit={() => change(Deactivate, { id })}
    >
      <p className="muted">
        They get no more orders, and all their sign-ins stop working until you reactivate them.
      </p>
    </Ask>
  );
}
