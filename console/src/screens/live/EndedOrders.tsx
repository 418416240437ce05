import { Inbox } from "lucide-react";
import { usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import { dateAndTime, SECOND } from "@/lib/format";
import { Action } from "@/ui/Button";
import { Empty, Loaded } from "@/ui/States";
import { StatusBadge } from "../orders";
import { OrderLine } from "./OrderLine";

const Ended = graphql(`
  query EndedOrders($after: String) {
    page: orders(status: [DELIVERED, CANCELLED, FAILED], first: 50, after: $after) {
      nodes { id status placedAt restaurant { name } shipper { name } }
      pageInfo { ...PageInfo }
    }
  }
`);

export function EndedOrders() {
  const pages = usePages(Ended, {}, { every: 10 * SECOND });
  return (
    <Loaded from={pages}>
      {(orders) => (
        <>
          <ul>
            {orders.map((order) => (
              <OrderLine
                key={order.id}
                order={order}
                time={dateAndTime(order.placedAt)}
                badge={<StatusBadge status={order.status} />}
              />
            ))}
          </ul>
          {orders.length === 0 && <Empty icon={Inbox} title="No order has ended yet" />}
          {pages.hasNextPage && <Action run={pages.fetchNextPage}>Show more</Action>}
        </>
      )}
    </Loaded>
  );
}
