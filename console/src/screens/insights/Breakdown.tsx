import { Download, Inbox } from "lucide-react";
import { usePages } from "@/api/hooks";
import { graphql } from "@/gql";
import type { BreakdownQuery, Party } from "@/gql/graphql";
import { csv } from "@/lib/csv";
import { download } from "@/lib/download";
import { duration, MINUTE, money, number, percent, SECOND } from "@/lib/format";
import { Button } from "@/ui/Button";
import { Empty } from "@/ui/States";
import { type Column, Listing } from "@/ui/Table";
import { columnsOf, type Range } from "./measures";

const Read = graphql(`
  query Breakdown($from: Date!, $to: Date!, $by: Party!, $after: String) {
    page: breakdown(from: $from, to: $to, by: $by, first: 500, after: $after) {
      nodes { restaurant { id name } shipper { id name } measures { ...Measures } }
      pageInfo { ...PageInfo }
    }
  }
`);

type Row = BreakdownQuery["page"]["nodes"][number];

/** The download has them all. */
const MOST_SHOWN = 10;

const partyOf = (row: Row) => row.restaurant ?? row.shipper ?? { id: "", name: "" };

const REVENUE: Column<Row> = {
  name: "Revenue",
  right: true,
  cell: ({ measures }) => measures.money.map(({ revenue }) => money(revenue)).join(" + ") || "–",
};
const BUSY: Column<Row> = {
  name: "Busy",
  right: true,
  cell: ({ measures }) => percent(measures.utilisation ?? 0),
};

export function Breakdown({ by, range, currencies }: { by: Party; range: Range; currencies: string[] }) {
  const pages = usePages(Read, { ...range, by }, { all: true, every: MINUTE });
  const who = by === "RESTAURANT" ? "restaurants" : "shippers";
  const save = () => {
    const rows = pages.data?.map((row) => ({ ...partyOf(row), ...columnsOf(row.measures, currencies) }));
    download(`${who}-${range.from}-${range.to}.csv`, csv(rows ?? []));
  };
  return (
    <div className="stack">
      <div className="row">
        <h2 className="grow">Busiest {who}</h2>
        <Button
          icon={Download}
          label={`Download all ${who} as CSV`}
          disabled={!pages.data?.length || pages.hasNextPage}
          onClick={save}
        >
          CSV
        </Button>
      </div>
      <Listing
        label={`Busiest ${who}`}
        from={{ data: pages.data?.slice(0, MOST_SHOWN), error: pages.error, refetch: pages.refetch }}
        keyOf={(row) => partyOf(row).id}
        empty={<Empty icon={Inbox} title={`No ${who} were active`} />}
        columns={[
          { name: "Name", cell: (row) => partyOf(row).name },
          { name: "Delivered", right: true, cell: ({ measures }) => number(measures.delivered) },
          {
            name: "To the door",
            right: true,
            cell: ({ measures: { clickToDoor } }) =>
              clickToDoor ? duration(clickToDoor.medianSeconds * SECOND) : "–",
          },
          by === "RESTAURANT" ? REVENUE : BUSY,
        ]}
      />
    </div>
  );
}
