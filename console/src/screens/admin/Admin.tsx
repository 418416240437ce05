import { lazy, Suspense } from "react";
import { Loading } from "@/ui/States";
import { Tabs } from "@/ui/Tabs";
import { Access } from "./Access";
import { Devices } from "./Devices";
import { Projections } from "./Projections";
import { Restaurants } from "./Restaurants";
import { Settings } from "./Settings";
import { Shippers } from "./Shippers";
import { Webhooks } from "./Webhooks";

const Explorer = lazy(() => import("./explorer/Explorer"));

const TABS = [
  { path: "/", name: "Restaurants", view: <Restaurants /> },
  { path: "/shippers", name: "Shippers", view: <Shippers /> },
  { path: "/devices", name: "Devices", view: <Devices /> },
  { path: "/access", name: "Access", view: <Access /> },
  { path: "/settings", name: "Settings", view: <Settings /> },
  { path: "/webhooks", name: "Webhooks", view: <Webhooks /> },
  { path: "/projections", name: "Projections", view: <Projections /> },
  {
    path: "/explorer",
    name: "GraphQL",
    view: (
      <Suspense fallback={<Loading />}>
        <Explorer />
      </Suspense>
    ),
  },
];

export default function Admin() {
  return (
    <div className="page">
      <h1>Admin</h1>
      <Tabs label="Admin" tabs={TABS} />
    </div>
  );
}
