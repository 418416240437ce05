import { createContext, type ReactNode, use, useEffect } from "react";
import { useApi } from "@/api/Connection";
import { useRead } from "@/api/hooks";
import { graphql } from "@/gql";
import type { ViewerQuery } from "@/gql/graphql";
import { DAY } from "@/lib/format";
import { Loaded } from "@/ui/States";
import { remember, type Session } from "./storage";

const Viewer = graphql(`query Viewer { viewer { tenant role subject party renewable } }`);
const Renew = graphql(`mutation Renew { renewToken { token } }`);

const Context = createContext<ViewerQuery["viewer"] | null>(null);

export function useViewer() {
  const viewer = use(Context);
  if (!viewer) throw new Error("there is no WithViewer above this component");
  return viewer;
}

export function WithViewer({ children }: { children: ReactNode }) {
  return (
    <Loaded from={useRead(Viewer, {})}>{({ viewer }) => <Context value={viewer}>{children}</Context>}</Loaded>
  );
}

/** Keeps a kitchen's tablet or a shipper's phone signed in for as long as it is used. */
export function useRenewal({ isDemo }: Session) {
  const [api, { renewable }] = [useApi(), useViewer()];
  useEffect(() => {
    if (!renewable) return;
    let isSignedIn = true;
    const renew = async () => {
      // A token outlasts many missed renewals.
      const reply = await api.request(Renew, {}).catch(() => null);
      if (!reply || !isSignedIn) return;
      api.token = reply.renewToken.token;
      remember({ token: api.token, isDemo });
    };
    renew();
    const timer = setInterval(renew, DAY);
    return () => {
      isSignedIn = false;
      clearInterval(timer);
    };
  }, [api, renewable, isDemo]);
}
