import "./order.css";
import { Link2Off } from "lucide-react";
import { useSyncExternalStore } from "react";
import { Connection } from "@/api/Connection";
import { readLink } from "@/session/storage";
import { useViewer, WithViewer } from "@/session/viewer";
import { Logo } from "@/ui/Logo";
import { Empty } from "@/ui/States";
import { Tracking } from "./Tracking";

function onHashChange(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** The token stays in the fragment, so that the page can be reloaded and passed on, and is never stored. */
export default function TrackingPage() {
  const token = useSyncExternalStore(onHashChange, () => readLink(location.href)?.token);
  const lapsed = (
    <Empty icon={Link2Off} title="This tracking link no longer works">
      Ask whoever sent it for a new one.
    </Empty>
  );
  return (
    <main className="page narrow">
      <title>Track your order</title>
      {token ? (
        <Connection token={token} refused={lapsed}>
          <WithViewer>
            <Followed />
          </WithViewer>
        </Connection>
      ) : (
        lapsed
      )}
    </main>
  );
}

const Followed = () => <Tracking id={useViewer().party} lead={<Logo />} />;
