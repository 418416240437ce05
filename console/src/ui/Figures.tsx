import { Fragment, type ReactNode } from "react";

type Pairs = { of: Record<string, ReactNode> };

/** A few headline numbers, side by side. */
export const Stats = ({ of }: Pairs) => (
  <dl className="stats">
    {Object.entries(of).map(([name, value]) => (
      <div key={name}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

/** Names and values, one pair a line. Those with no value are left out. */
export const Facts = ({ of }: Pairs) => (
  <dl className="facts">
    {Object.entries(of)
      .filter(([, value]) => value)
      .map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
  </dl>
);
