import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { WifiOff } from "lucide-react";
import { createContext, type ReactNode, use, useEffect, useState } from "react";
import { useSignal } from "@/lib/signal";
import { Api, ApiError } from "./client";
import { Clock } from "./clock";

const Context = createContext<{ api: Api; clock: Clock } | null>(null);

export function useConnection() {
  const connection = use(Context);
  if (!connection) throw new Error("there is no Connection above this component");
  return connection;
}

export const useApi = () => useConnection().api;

type Props = {
  token: string;
  /** Shown in place of the children once the token has stopped working. */
  refused: ReactNode;
  children: ReactNode;
};

/** Everything inside acts as the token's holder, and shares nothing with any other holder. */
export const Connection = (props: Props) => <Holder key={props.token} {...props} />;

function Holder({ token, refused, children }: Props) {
  const [connection] = useState(() => connect(token));
  const { api, clock, cache } = connection;
  const isConnected = useSignal(api.isConnected);
  const isRefused = useSignal(api.isRefused);
  useEffect(() => (isRefused ? undefined : clock.follow()), [clock, isRefused]);
  useEffect(() => {
    if (isConnected) cache.invalidateQueries(undefined, { cancelRefetch: false });
  }, [cache, isConnected]);

  if (isRefused) return refused;
  return (
    <Context value={connection}>
      <QueryClientProvider client={cache}>{children}</QueryClientProvider>
      {!isConnected && (
        <p className="offline" role="alert">
          <WifiOff /> Connection lost. Reconnecting…
        </p>
      )}
    </Context>
  );
}

function connect(token: string) {
  const api = new Api(token);
  const retry = (failures: number, error: Error) => failures < 2 && ApiError.isPassing(error);
  // An action that waited out an outage could be long out of date, so it fails at once instead.
  const networkMode = "always";
  const cache = new QueryClient({
    defaultOptions: { queries: { retry, networkMode }, mutations: { networkMode } },
  });
  return { api, cache, clock: new Clock(api) };
}
