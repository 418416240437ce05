import { useEffect, useState } from "react";

/** Keeps the screen on while `wanted`, and says whether that is working. */
export function useWakeLock(wanted: boolean) {
  const [held, setHeld] = useState(false);
  useEffect(() => {
    if (!wanted || !("wakeLock" in navigator)) return;
    let lock: Promise<WakeLockSentinel | undefined> | undefined;
    // The browser lets go whenever the page is hidden.
    const take = () => {
      if (document.hidden) return;
      lock = navigator.wakeLock.request("screen").catch(() => undefined);
      lock.then((sentinel) => setHeld(sentinel !== undefined));
    };
    take();
    document.addEventListener("visibilitychange", take);
    return () => {
      document.removeEventListener("visibilitychange", take);
      lock?.then((sentinel) => sentinel?.release());
    };
  }, [wanted]);
  return wanted && held;
}
