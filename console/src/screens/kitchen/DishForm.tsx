import { Plus, X } from "lucide-react";
import { useState } from "react";
import { useChange } from "@/api/hooks";
import { graphql } from "@/gql";
import type { DishFragment, KitchenFragment } from "@/gql/graphql";
import { newKey } from "@/lib/keys";
import { Button } from "@/ui/Button";
import { FormDialog } from "@/ui/Dialog";
import { Amount, Field } from "@/ui/Field";
import type { Values } from "@/ui/Form";

const AddDish = graphql(`mutation AddDish($input: AddDishInput!) { addDish(input: $input) { id } }`);
const EditDish = graphql(`mutation EditDish($input: EditDishInput!) { editDish(input: $input) { id } }`);

type Group = DishFragment["optionGroups"][number];

/** Rows of a form that can be added and removed. A row's key is in the names of its fields. */
function useRows<Row>(initial: Row[]) {
  const [rows, setRows] = useState<[string, Row?][]>(() => initial.map((row) => [newKey(), row]));
  const add = () => setRows([...rows, [newKey()]]);
  const remove = (gone: string) => setRows(rows.filter(([key]) => key !== gone));
  return { rows, add, remove };
}

const readGroups = (values: Values) =>
  values.all("group").map((group) => ({
    name: values.text(`${group} name`),
    least: values.number(`${group} least`) ?? 0,
    most: values.number(`${group} most`),
    options: values.all(`${group} option`).map((option) => ({
      name: values.text(`${option} name`),
      price: values.optional(`${option} price`),
    })),
  }));

export function DishForm({
  kitchen,
  dish,
  onClose,
}: {
  kitchen: KitchenFragment;
  dish?: DishFragment;
  onClose: () => void;
}) {
  const [change, groups] = [useChange(), useRows(dish?.optionGroups ?? [])];
  const save = (values: Values) => {
    const input = {
      restaurantId: kitchen.id,
      name: values.text("name"),
      price: values.text("price"),
      section: values.optional("section"),
      description: values.optional("description"),
      optionGroups: readGroups(values),
    };
    return dish
      ? change(EditDish, { input: { ...input, dishId: dish.id } })
      : change(AddDish, { input: { ...input, idempotencyKey: values.idempotencyKey } });
  };
  return (
    <FormDialog title={dish ? "Edit the dish" : "Add a dish"} submit="Save" onSubmit={save} onClose={onClose}>
      <Field label="Name" name="name" defaultValue={dish?.name} required />
      <div className="columns">
        <Amount
          label={`Price (${kitchen.currency})`}
          name="price"
          defaultValue={dish?.price.amount}
          required
        />
        <Field label="Section" name="section" defaultValue={dish?.section ?? ""} list="sections" />
        <datalist id="sections">
          {kitchen.sections.map(({ name }) => name && <option key={name} value={name} />)}
        </datalist>
      </div>
      <Field label="Description" name="description" defaultValue={dish?.description ?? ""} />
      {groups.rows.map(([key, group]) => (
        <GroupFields key={key} id={key} group={group} onRemove={() => groups.remove(key)} />
      ))}
      <Button icon={Plus} onClick={groups.add}>
        Add a choice, such as size or toppings
      </Button>
    </FormDialog>
  );
}

function GroupFields({ id, group, onRemove }: { id: string; group?: Group; onRemove: () => void }) {
  const options = useRows(group?.options ?? [undefined]);
  return (
    <fieldset className="card stack" aria-label="Choice">
      <input type="hidden" name="group" value={id} />
      <div className="row">
        <Field label="Choice" name={`${id} name`} defaultValue={group?.name} required />
        <Amount label="At least" name={`${id} least`} step={1} defaultValue={group?.least ?? 0} />
        <Amount label="At most" name={`${id} most`} step={1} defaultValue={group?.most} placeholder="All" />
      </div>
      {options.rows.map(([key, option]) => (
        <div key={key} className="row">
          <input type="hidden" name={`${id} option`} value={key} />
          <Field
            label="Option"
            placeholder="Option"
            hideLabel
            name={`${key} name`}
            defaultValue={option?.name}
            required
          />
          <Amount
            label="Extra price"
            placeholder="Extra price"
            hideLabel
            name={`${key} price`}
            defaultValue={option?.price.amount}
          />
          <Button look="quiet" icon={X} label="Remove the option" onClick={() => options.remove(key)} />
        </div>
      ))}
      <div className="row wrap">
        <Button icon={Plus} onClick={options.add}>
          Add an option
        </Button>
        <Button look="quiet" onClick={onRemove}>
          Remove the choice
        </Button>
      </div>
    </fieldset>
  );
}
