import type { DishFragment } from "@/gql/graphql";
import { money } from "@/lib/format";
import { FormDialog } from "@/ui/Dialog";
import { Check } from "@/ui/Field";
import type { Values } from "@/ui/Form";

type Props = { dish: DishFragment; onAdd: (optionIds: string[]) => void; onClose: () => void };

function howMany({ least, most }: { least: number; most: number }) {
  if (least === most) return `choose ${least}`;
  return least === 0 ? `choose up to ${most}` : `choose ${least} to ${most}`;
}

export function Options({ dish, onAdd, onClose }: Props) {
  const add = (values: Values) => {
    const chosen = dish.optionGroups.flatMap((group) => {
      const ids = values.all(group.name);
      if (ids.length < group.least || ids.length > group.most)
        throw new Error(`${group.name}: ${howMany(group)}`);
      return ids;
    });
    onAdd(chosen);
  };
  return (
    <FormDialog title={dish.name} submit="Add to basket" onSubmit={add} onClose={onClose}>
      {dish.optionGroups.map((group) => (
        <fieldset key={group.name}>
          <legend>
            <strong>{group.name}</strong> <span className="muted">· {howMany(group)}</span>
          </legend>
          {group.options.map(({ id, name, price, soldOut }) => (
            <Check
              key={id}
              type={group.least === 1 && group.most === 1 ? "radio" : "checkbox"}
              name={group.name}
              value={id}
              disabled={soldOut}
            >
              <span className="grow">{name}</span>
              <span className="muted">
                {soldOut ? "Sold out" : Number(price.amount) > 0 && `+${money(price)}`}
              </span>
            </Check>
          ))}
        </fieldset>
      ))}
    </FormDialog>
  );
}
