import { SECOND, sentence } from "@/lib/format";
import { Signal, useSignal } from "@/lib/signal";

const shown = new Signal("");
let timer: number | undefined;

export function toast(message: string) {
  shown.set(sentence(message));
  clearTimeout(timer);
  timer = window.setTimeout(() => shown.set(""), 5 * SECOND);
}

export function Toasts() {
  const message = useSignal(shown);
  return <div aria-live="polite">{message && <p className="toast">{message}</p>}</div>;
}
