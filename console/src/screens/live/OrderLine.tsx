import type { ReactNode } from "react";
import { Link } from "wouter";
import { ticket } from "@/lib/format";

type Props = {
  order: { id: string; restaurant: { name: string }; shipper?: { name: string } | null };
  time: string;
  badge: ReactNode;
};

export const OrderLine = ({ order: { id, restaurant, shipper }, time, badge }: Props) => (
  <li>
    <Link href={`/orders/${id}`} className="entry">
      <span className="grow">
        <span className="row">
          <strong className="grow clip">{restaurant.name}</strong>
          {badge}
          <span className="muted small figures">{time}</span>
        </span>
        <span className="row muted small">
          <span className="clip">{[ticket(id), shipper?.name].filter(Boolean).join(" · ")}</span>
        </span>
      </span>
    </Link>
  </li>
);
