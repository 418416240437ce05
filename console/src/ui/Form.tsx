import { type ReactNode, type SubmitEvent, useState } from "react";
import { sentence } from "@/lib/format";
import { newKey } from "@/lib/keys";
import { Button } from "./Button";
import { Notice } from "./States";

/** What was typed into a form, by the fields' names. */
export class Values {
  constructor(
    private readonly data: FormData,
    /** Stays the same until the form succeeds, so that a retry after a lost reply does nothing twice. */
    readonly idempotencyKey: string,
  ) {}

  text = (name: string) => String(this.data.get(name) ?? "").trim();
  optional = (name: string) => this.text(name) || null;
  number = (name: string) => (this.text(name) ? Number(this.text(name)) : null);
  flag = (name: string) => this.data.has(name);
  all = (name: string) => this.data.getAll(name).map(String);
}

export type FormProps = {
  submit: string;
  onSubmit: (values: Values) => unknown;
  look?: "primary" | "danger";
  disabled?: boolean;
  children?: ReactNode;
};

/** With `onCancel` it is laid out for a dialog. */
export function Form({
  submit,
  onSubmit,
  onCancel,
  look = "primary",
  disabled,
  children,
}: FormProps & { onCancel?: () => void }) {
  const [key, setKey] = useState(newKey);
  const [state, setState] = useState<"idle" | "busy" | Error>("idle");
  const send = async (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    event.stopPropagation();
    if (state === "busy") return;
    setState("busy");
    try {
      await onSubmit(new Values(new FormData(event.currentTarget), key));
      setKey(newKey());
      setState("idle");
    } catch (error) {
      setState(error instanceof Error ? error : new Error(String(error)));
    }
  };
  return (
    <form className="stack" onSubmit={send}>
      {children}
      {state instanceof Error && <Notice tone="danger">{sentence(state.message)}</Notice>}
      <div className={onCancel ? "row end" : "stack"}>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" look={look} large={!onCancel} busy={state === "busy"} disabled={disabled}>
          {submit}
        </Button>
      </div>
    </form>
  );
}
