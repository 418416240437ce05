import { Component, type ReactNode } from "react";
import { Failure } from "./States";

/** Keeps a fault, or a screen's code that an upgrade has replaced, from blanking the page. */
export class Crashes extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
