import { useEffect, useRef, useState } from "react";
import type { Operation } from "@/api/client";
import { useFeed } from "@/api/hooks";
import type { OrderStatus } from "@/gql/graphql";
import type { Source } from "@/ui/States";
import { isFinal } from "./orders";

/** A rush changes many orders a second, and the screen is drawn once for all of them. */
const REDRAW_EVERY = 250;

/** The open orders, oldest first, from an `orderQueue` subscription. */
export function useQueue<Order extends { id: string; status: OrderStatus }, Variables>(
  operation: Operation<{ orderQueue: { isSnapshot: boolean; orders: Order[] } }, Variables>,
  variables: NoInfer<Variables>,
): Source<Order[]> {
  const [open] = useState(() => new Map<string, Order>());
  const [data, setData] = useState<Order[]>();
  const redraw = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(redraw.current), []);
  const error = useFeed(operation, variables, ({ orderQueue: { isSnapshot, orders } }) => {
    if (isSnapshot) open.clear();
    for (const order of orders) {
      if (isFinal(order.status)) open.delete(order.id);
      else open.set(order.id, order);
    }
    redraw.current ??= window.setTimeout(
      () => {
        redraw.current = undefined;
        setData([...open.values()]);
      },
      isSnapshot ? 0 : REDRAW_EVERY,
    );
  });
  // A queue that has stopped must not look live.
  return { data: error ? undefined : data, error, refetch: () => location.reload() };
}
