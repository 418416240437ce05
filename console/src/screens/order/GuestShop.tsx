import { Store } from "lucide-react";
import { useEffect, useState } from "react";
import { Connection } from "@/api/Connection";
import { Api, ApiError } from "@/api/client";
import { graphql } from "@/gql";
import { Empty, Failure, Loading } from "@/ui/States";
import Shop from "./Shop";

const StartGuest = graphql(
  `mutation StartGuest($tenant: ID!) { startGuestSession(tenant: $tenant) { token } }`,
);

/** The shop for someone with no account. Its token is kept apart from any sign-in in this browser. */
export default function GuestShop({ tenant }: { tenant: string }) {
  const key = `waybill.guest.${tenant}`;
  const [token, setToken] = useState(localStorage.getItem(key));
  const keep = (token: string) => {
    localStorage.setItem(key, token);
    setToken(token);
  };
  const welcome = <Welcome tenant={tenant} onToken={keep} />;
  return (
    <main>
      <title>Order</title>
      {token ? (
        <Connection token={token} refused={welcome}>
          <Shop />
        </Connection>
      ) : (
        welcome
      )}
    </main>
  );
}

function Welcome({ tenant, onToken }: { tenant: string; onToken: (token: string) => void }) {
  const [started] = useState(() => new Api(null).request(StartGuest, { tenant }));
  const [error, setError] = useState<Error>();
  useEffect(
    () => void started.then((reply) => onToken(reply.startGuestSession.token), setError),
    [started, onToken],
  );
  if (!error) return <Loading />;
  return error instanceof ApiError && error.code === "FORBIDDEN" ? (
    <Empty icon={Store} title="This shop takes no orders from guests" />
  ) : (
    <Failure error={error} retry={() => location.reload()} />
  );
}
