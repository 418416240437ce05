import type { ReactNode } from "react";

/** What a tab is for, and its main button. */
export const Intro = ({ text, children }: { text: string; children?: ReactNode }) => (
  <div className="row wrap">
    <p className="intro muted">{text}</p>
    {children}
  </div>
);
