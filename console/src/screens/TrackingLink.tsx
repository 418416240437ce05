import { Share2 } from "lucide-react";
import { useState } from "react";
import { useApi } from "@/api/Connection";
import { graphql } from "@/gql";
import { dateAndTime } from "@/lib/format";
import { Action } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Share } from "@/ui/Share";

const CreateTrackingLink = graphql(`
  mutation CreateTrackingLink($orderId: ID!) { createTrackingLink(orderId: $orderId) { pagePath expiresAt } }
`);

export function TrackingLink({ orderId }: { orderId: string }) {
  const api = useApi();
  const [link, setLink] = useState<{ pagePath: string; expiresAt: string }>();
  const create = async () => setLink((await api.request(CreateTrackingLink, { orderId })).createTrackingLink);
  return (
    <>
      <Action icon={Share2} run={create}>
        Tracking link
      </Action>
      {link && (
        <Dialog title="Share this order" onClose={() => setLink(undefined)}>
          <p className="muted">
            Anyone with the link can follow the order until {dateAndTime(link.expiresAt)}. It shows no name,
            phone number or address.
          </p>
          <Share label="Tracking link" link={location.origin + link.pagePath} />
        </Dialog>
      )}
    </>
  );
}
