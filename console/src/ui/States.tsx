import { CircleAlert, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { sentence } from "@/lib/format";
import type { Tone } from "./tone";

export const Loading = () => (
  <div className="state" role="status">
    <LoaderCircle className="spin" />
    Loading…
  </div>
);

export const Empty = ({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) => (
  <div className="state">
    <Icon />
    <strong>{title}</strong>
    {children}
  </div>
);

export const Failure = ({ error, retry }: { error: Error; retry?: () => unknown }) => (
  <div className="state" role="alert">
    <CircleAlert />
    <strong>This could not be shown</strong>
    {sentence(error.message)}.
    {retry && (
      <button type="button" className="button" onClick={() => retry()}>
        Try again
      </button>
    )}
  </div>
);

export const Notice = ({ tone, children }: { tone: Tone; children: ReactNode }) => (
  <p className="notice" data-tone={tone} role={tone === "danger" ? "alert" : undefined}>
    {children}
  </p>
);

export type Source<Data> = { data: Data | undefined; error: Error | null; refetch?: () => unknown };

/** What was loaded stays on the screen when a refresh fails. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Source<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (from.data !== undefined) return children(from.data);
  return from.error ? <Failure error={from.error} retry={from.refetch} /> : <Loading />;
}
