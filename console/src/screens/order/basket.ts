import { useState } from "react";
import type { DishFragment } from "@/gql/graphql";

export type Line = { dishId: string; optionIds: string[]; quantity: number };
export type Basket = ReturnType<typeof useBasket>;

export const keyOf = (line: Line) => [line.dishId, ...line.optionIds].join();

/** One restaurant's basket. It survives a reload, and drops what has left the menu. */
export function useBasket(restaurantId: string, menu: DishFragment[]) {
  const key = `waybill.basket.${restaurantId}`;
  const [saved, setSaved] = useState<Line[]>(() => JSON.parse(sessionStorage.getItem(key) ?? "[]"));
  const lines = saved.filter((line) => menu.some((dish) => dish.id === line.dishId));
  const save = (lines: Line[]) => {
    sessionStorage.setItem(key, JSON.stringify(lines));
    setSaved(lines);
  };
  return {
    lines,
    count: (dishId?: string) =>
      lines.reduce((sum, line) => (!dishId || line.dishId === dishId ? sum + line.quantity : sum), 0),
    /** A negative quantity takes away. */
    add(added: Line) {
      const isSame = (line: Line) => keyOf(line) === keyOf(added);
      const all = lines.some(isSame) ? lines : [...lines, { ...added, quantity: 0 }];
      const summed = all.map((line) =>
        isSame(line) ? { ...line, quantity: line.quantity + added.quantity } : line,
      );
      save(summed.filter((line) => line.quantity > 0));
    },
    empty: () => save([]),
  };
}
