import type { ReactNode } from "react";
import { Action } from "./Button";
import { Loaded, type Source } from "./States";

export type Column<Row> = { name: string; cell: (row: Row) => ReactNode; right?: boolean; hideName?: boolean };
type Props<Row> = { label: string; columns: Column<Row>[]; keyOf: (row: Row) => string };

export const Table = <Row,>({ label, columns, rows, keyOf }: Props<Row> & { rows: Row[] }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways, which needs the keyboard's focus
  <section className="table" aria-label={label} tabIndex={0}>
    <table>
      <thead>
        <tr>
          {columns.map(({ name, right, hideName }) => (
            <th key={name} className={right ? "right" : undefined}>
              <span className={hideName ? "unseen" : undefined}>{name}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ name, right, cell }) => (
              <td key={name} className={right ? "right" : undefined}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  </section>
);

/** The last column of a table, with a row's buttons. */
export const actions = <Row,>(cell: (row: Row) => ReactNode): Column<Row> => ({
  name: "Actions",
  hideName: true,
  cell: (row) => <div className="row end">{cell(row)}</div>,
});

type Pages<Row> = Source<Row[]> & { hasNextPage?: boolean; fetchNextPage?: () => unknown };

/** A table in a card, with its loading, empty and error states, and a way to the next page. */
export const Listing = <Row,>({ from, empty, ...table }: Props<Row> & { from: Pages<Row>; empty: ReactNode }) => (
  <>
    <div className="card flush">
      <Loaded from={from}>{(rows) => (rows.length ? <Table {...table} rows={rows} /> : empty)}</Loaded>
    </div>
    {from.hasNextPage && <Action run={() => from.fetchNextPage?.()}>Show more</Action>}
  </>
);
