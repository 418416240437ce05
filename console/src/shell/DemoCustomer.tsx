import Shop from "@/screens/order/Shop";
import { StandIn } from "./StandIn";

export default function DemoCustomer() {
  return (
    <StandIn as={{ role: "CUSTOMER", subject: "hungry-visitor" }}>
      <Shop isDemo />
    </StandIn>
  );
}
