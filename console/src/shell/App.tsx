import { lazy, Suspense } from "react";
import { Route, Switch } from "wouter";
import { Connection } from "@/api/Connection";
import { useSignal } from "@/lib/signal";
import { SignIn } from "@/session/SignIn";
import { followLink, session } from "@/session/storage";
import { WithViewer } from "@/session/viewer";
import { Crashes } from "@/ui/Crashes";
import { Loading } from "@/ui/States";
import { Toasts } from "@/ui/Toasts";
import { Shell } from "./Shell";

const TrackingPage = lazy(() => import("@/screens/order/TrackingPage"));
const GuestShop = lazy(() => import("@/screens/order/GuestShop"));

followLink();
addEventListener("hashchange", followLink);

export const App = () => (
  <Crashes>
    <Suspense fallback={<Loading />}>
      <Switch>
        <Route path="/track" component={TrackingPage} />
        <Route path="/shop/:tenant" nest>
          {({ tenant }) => <GuestShop tenant={tenant} />}
        </Route>
        <Route component={SignedIn} />
      </Switch>
    </Suspense>
    <Toasts />
  </Crashes>
);

function SignedIn() {
  const current = useSignal(session);
  if (!current) return <SignIn />;
  return (
    <Connection token={current.token} refused={<SignIn hasLapsed />}>
      <WithViewer>
        <Shell session={current} />
      </WithViewer>
    </Connection>
  );
}
