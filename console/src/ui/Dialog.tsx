import { X } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useId, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { Button, type ButtonProps } from "./Button";
import { Form, type FormProps } from "./Form";

type Props = { title: string; onClose: () => void; children?: ReactNode };

/** The browser's own modal: it holds the focus, gives it back, and closes on Escape. */
export function Dialog({ title, onClose, children }: Props) {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input, select, textarea")?.focus();
    return () => element?.close();
  }, [dialog]);
  // `close` comes a moment after Escape, and would undo an opening in between. `cancel` comes at once.
  const onEnd = (event: SyntheticEvent) => event.target === dialog.current && onClose();
  return createPortal(
    <dialog ref={dialog} aria-labelledby={id} onCancel={onEnd} onClose={onEnd}>
      <div className="stack">
        <div className="row">
          <h2 id={id} className="grow">
            {title}
          </h2>
          <Button look="quiet" icon={X} label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
    </dialog>,
    document.body,
  );
}

/** It closes once the form has succeeded. */
export function FormDialog({ title, onClose, onSubmit, ...form }: Props & FormProps) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form
        {...form}
        onCancel={onClose}
        onSubmit={async (values) => {
          await onSubmit(values);
          onClose();
        }}
      />
    </Dialog>
  );
}

/** A button, and the dialog that it opens. */
export function Opens({ dialog, ...button }: ButtonProps & { dialog: (close: () => void) => ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" onClick={() => setOpen(true)} {...button} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}

/** A button that asks before it acts. The children are the form's fields. */
export const Ask = ({ button, ...form }: FormProps & { title: string; button: ButtonProps }) => (
  <Opens {...button} dialog={(close) => <FormDialog {...form} onClose={close} />} />
);
