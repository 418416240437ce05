import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Connection, useApi } from "@/api/Connection";
import type { IssueTokenInput } from "@/gql/graphql";
import { IssueToken } from "@/screens/admin/SignInLink";
import { WithViewer } from "@/session/viewer";
import { Failure, Loaded } from "@/ui/States";

/** In the demo, the admin takes another role by issuing a token for it, as any admin may. */
export function StandIn({ as, children }: { as: IssueTokenInput; children: ReactNode }) {
  const api = useApi();
  const input = { ...as, idempotencyKey: `demo ${as.role} ${as.party ?? as.subject}` };
  const issued = useQuery({
    queryKey: ["stand-in", input],
    queryFn: () => api.request(IssueToken, { input }),
    staleTime: "static",
  });
  return (
    <Loaded from={issued}>
      {({ issueToken }) => (
        <Connection
          token={issueToken.token}
          refused={<Failure error={new Error("this role's token was revoked")} />}
        >
          <WithViewer>{children}</WithViewer>
        </Connection>
      )}
    </Loaded>
  );
}
