import {
  keepPreviousData,
  skipToken,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { SECOND } from "@/lib/format";
import { toast } from "@/ui/Toasts";
import { useApi, useConnection } from "./Connection";
import type { Operation } from "./client";

/** Lists come from views, which may trail a change by a moment. */
const VIEW_LAG = 700;

type ReadOptions<Data> = { every?: number | ((data?: Data) => number | false); keepPrevious?: boolean };

/** With null for the variables, nothing is asked yet. */
export function useRead<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables> | null,
  { every, keepPrevious }: ReadOptions<Data> = {},
) {
  const api = useApi();
  return useQuery({
    queryKey: [operation.toString(), variables],
    queryFn: variables === null ? skipToken : () => api.request(operation, variables),
    refetchInterval: ({ state }) => (typeof every === "function" ? every(state.data) : every),
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

export type Page<Node> = { nodes: Node[]; pageInfo: { hasNextPage: boolean; endCursor?: string | null } };

/** A connection that the operation has named `page`. With `all`, it reads to the end by itself. */
export function usePages<Node, Variables>(
  operation: Operation<{ page: Page<Node> }, Variables>,
  variables: NoInfer<Variables>,
  { every, all }: { every?: number; all?: boolean } = {},
) {
  const api = useApi();
  const pages = useInfiniteQuery({
    queryKey: [operation.toString(), variables],
    queryFn: async ({ pageParam }) => (await api.request(operation, { ...variables, after: pageParam })).page,
    initialPageParam: null as string | null,
    getNextPageParam: ({ pageInfo }) => (pageInfo.hasNextPage ? pageInfo.endCursor : null),
    select: nodesOf,
    refetchInterval: every,
  });
  const { hasNextPage, isFetching, isError, fetchNextPage } = pages;
  useEffect(() => {
    if (all && hasNextPage && !isFetching && !isError) fetchNextPage();
  }, [all, hasNextPage, isFetching, isError, fetchNextPage]);
  return pages;
}

const nodesOf = <Node>({ pages }: { pages: Page<Node>[] }) => pages.flatMap((page) => page.nodes);

/** Runs a mutation, and then refreshes all that is on the screen. The caller shows any error. */
export function useChange() {
  const [api, cache] = [useApi(), useQueryClient()];
  return async <Data, Variables>(operation: Operation<Data, Variables>, variables: NoInfer<Variables>) => {
    try {
      return await api.request(operation, variables);
    } finally {
      // Also after a refusal, which often means that the screen was out of date.
      cache.invalidateQueries();
      setTimeout(() => cache.invalidateQueries(undefined, { cancelRefetch: false }), VIEW_LAG);
    }
  };
}

/** Work that a click starts. An error becomes a toast. */
export const useTask = (work: () => unknown) =>
  useMutation({ mutationFn: async () => work(), onError: (error) => toast(error.message) });

/** Follows a subscription, and returns the error that ended it, if any. */
export function useFeed<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables> | null,
  onData: (data: Data) => void,
) {
  const api = useApi();
  const [error, setError] = useState<Error | null>(null);
  const deliver = useEffectEvent(onData);
  const asked = JSON.stringify(variables);
  useEffect(() => {
    setError(null);
    const variables: unknown = JSON.parse(asked);
    if (variables !== null)
      return api.subscribe<Data>(operation.toString(), variables, (data) => deliver(data), setError);
  }, [api, operation, asked]);
  return error;
}

/** The server's time, in milliseconds. */
export function useNow(every = SECOND) {
  const { clock } = useConnection();
  const [now, setNow] = useState(clock.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(clock.now()), every);
    return () => clearInterval(timer);
  }, [clock, every]);
  return now;
}
