import {
  Bike,
  ChartColumn,
  ChefHat,
  type LucideIcon,
  Radar,
  Settings2,
  ShoppingBag,
  Truck,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import type { Role } from "@/gql/graphql";

export type Screen = {
  path: string;
  name: string;
  Icon: LucideIcon;
  /** This only tidies the menu. What a role may do is the server's to decide. */
  roles: Role[];
  View: ComponentType;
};

const own = (
  name: string,
  Icon: LucideIcon,
  roles: Role[],
  load: () => Promise<{ default: ComponentType }>,
) => ({
  path: `/${name.toLowerCase()}`,
  name,
  Icon,
  roles,
  View: lazy(load),
});

const SCREENS: Screen[] = [
  own("Live", Radar, ["ADMIN", "DISPATCHER"], () => import("@/screens/live/Live")),
  own("Fleet", Truck, ["ADMIN", "DISPATCHER"], () => import("@/screens/fleet/Fleet")),
  own(
    "Insights",
    ChartColumn,
    ["ADMIN", "DISPATCHER", "ANALYST"],
    () => import("@/screens/insights/Insights"),
  ),
  own("Kitchen", ChefHat, ["ADMIN", "RESTAURANT"], () => import("@/screens/kitchen/Kitchen")),
  own("Shipper", Bike, ["SHIPPER"], () => import("@/screens/shipper/Shipper")),
  own("Order", ShoppingBag, ["CUSTOMER"], () => import("@/screens/order/Shop")),
  own("Admin", Settings2, ["ADMIN"], () => import("@/screens/admin/Admin")),
];

const STAND_INS: Record<string, ComponentType> = {
  Shipper: lazy(() => import("./DemoShipper")),
  Order: lazy(() => import("./DemoCustomer")),
};

export function screensFor(role: Role, isDemo: boolean): Screen[] {
  return isDemo && role === "ADMIN"
    ? SCREENS.map((screen) => ({ ...screen, View: STAND_INS[screen.name] ?? screen.View }))
    : SCREENS.filter((screen) => screen.roles.includes(role));
}
