import { ArrowLeft, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Link } from "wouter";
import { useTask } from "@/api/hooks";

export type ButtonProps = ComponentProps<"button"> & {
  look?: "primary" | "danger" | "quiet";
  large?: boolean;
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  busy?: boolean;
};

export function Button({ look, large, icon: Icon, label, busy, className, children, ...rest }: ButtonProps) {
  const classes = ["button", look, large && "large", !children && "square", className]
    .filter(Boolean)
    .join(" ");
  return (
    // A busy button is not disabled, as it would then lose the keyboard's focus.
    <button type="button" className={classes} aria-label={label} title={label} aria-disabled={busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

/** A button that is busy until its work is done, and says so if that fails. */
export function Action({ run, ...rest }: ButtonProps & { run: () => unknown }) {
  const { mutate, isPending } = useTask(run);
  return <Button busy={isPending} onClick={() => isPending || mutate()} {...rest} />;
}

export const Back = ({ to = "/", label }: { to?: string; label: string }) => (
  <Link href={to} className="button quiet square" aria-label={label}>
    <ArrowLeft />
  </Link>
);
