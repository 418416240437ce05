import { useSyncExternalStore } from "react";

/** A value that lives outside React, and that components can follow. */
export class Signal<T> {
  private readonly listeners = new Set<() => void>();

  constructor(private value: T) {}

  get = () => this.value;

  set(value: T) {
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };
}

export const useSignal = <T>(signal: Signal<T>) => useSyncExternalStore(signal.subscribe, signal.get);
