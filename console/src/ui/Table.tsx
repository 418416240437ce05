import type { ReactNode } from "react";
import { Action } from "./Button";
import { Loaded, type Source } from "./States";

export type Column<Row> = {
  name: string;
  cell: (row: Row) => ReactNode;
  right?: boolean;
  hideName?: boolean;
};
type Props<Row> = {
  label: string;
  columns: Column<Row>[];
  keyOf: (row: Row) => string;
  actions?: (row: Row) => ReactNode;
};

export const Table = <Row,>({ label, columns, rows, keyOf, actions }: Props<Row> & { rows: Row[] }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways, which needs the keyboard's focus
  <section className="table" aria-label={label} tabIndex={0}>
    <table>
      <thead>
        <tr>
          {columns.map(({ name, right }) => (
            <th key={name} className={right ? "right" : undefined}>
              {name}
            </th>
          ))}
          {actions && (
            <th>
              <span className="unseen">Actions</span>
            </th>
          )}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ name, right, cell }) => (
              <td key={name} data-name={name} className={right ? "right" : undefined}>
                {cell(row)}
              </td>
            ))}
            {actions && (
              <td className="actions">
                <div className="row end">{actions(row)}</div>
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  </section>
);

type Pages<Row> = Source<Row[]> & { hasNextPage?: boolean; fetchNextPage?: () => unknown };

/** A table in a card, with its loading, empty and error states, and a way to the next page. */
export const Listing = <Row,>({
  from,
  empty,
  ...table
}: Props<Row> & { from: Pages<Row>; empty: ReactNode }) => (
  <>
    <div className="card flush">
      <Loaded from={from}>{(rows) => (rows.length ? <Table {...table} rows={rows} /> : empty)}</Loaded>
    </div>
    {from.hasNextPage && <Action run={() => from.fetchNextPage?.()}>Show more</Action>}
  </>
);
