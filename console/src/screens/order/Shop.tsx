import "./order.css";
import { Route, Switch } from "wouter";
import { Back } from "@/ui/Button";
import { Restaurant } from "./Restaurant";
import { Restaurants } from "./Restaurants";
import { Tracking } from "./Tracking";

export default function Shop({ isDemo = false }) {
  return (
    <div className="page narrow">
      <Switch>
        <Route path="/from/:id">{({ id }) => <Restaurant key={id} id={id} isDemo={isDemo} />}</Route>
        <Route path="/placed/:id">
          {({ id }) => <Tracking key={id} id={id} lead={<Back label="All restaurants" />} isOwn />}
        </Route>
        <Route component={Restaurants} />
      </Switch>
    </div>
  );
}
