import "./explorer.css";
import { getOperationAST, parse } from "graphql";
import { Play, Square } from "lucide-react";
import { useEffect, useState } from "react";
import { useApi } from "@/api/Connection";
import { Action, Button } from "@/ui/Button";
import { Choice, Lines } from "@/ui/Field";
import { Reference } from "./Reference";

const EXAMPLES = {
  "The latest orders": `{
  orders(first: 5) {
    nodes {
      status
      total { amount currency }
      restaurant { name }
      shipper { name }
    }
  }
}`,
  "Orders as they change": `subscription {
  orderQueue {
    orders { id status eta }
  }
}`,
  "The start of the event log": `{
  events(first: 3) { nodes cursor }
}`,
};
const MOST_UPDATES = 20;

export default function Explorer() {
  const api = useApi();
  const [query, setQuery] = useState(EXAMPLES["The latest orders"]);
  const [variables, setVariables] = useState("");
  const [replies, setReplies] = useState<unknown[]>([]);
  const [following, setFollowing] = useState<{ stop: () => void }>();
  useEffect(() => following?.stop, [following]);

  const run = async () => {
    setFollowing(undefined);
    setReplies([]);
    const show = (reply: unknown) => setReplies((earlier) => [reply, ...earlier].slice(0, MOST_UPDATES));
    const fail = ({ message }: Error) => show({ errors: [{ message }] });
    try {
      const values: unknown = JSON.parse(variables.trim() || "{}");
      if (getOperationAST(parse(query))?.operation !== "subscription")
        return show(await api.send(query, values));
      setFollowing({ stop: api.subscribe(query, values, (data) => show({ data }), fail) });
    } catch (error) {
      fail(error as Error);
    }
  };
  return (
    <div className="explorer">
      <div className="stack">
        <Choice
          label="Start from"
          options={Object.entries(EXAMPLES).map(([name, text]) => [text, name])}
          onChange={(event) => setQuery(event.target.value)}
        />
        <Lines
          label="Operation"
          hint="It runs with your token, on real data. Ctrl+Enter runs it."
          className="input mono"
          rows={13}
          spellCheck={false}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && run()}
        />
        <Lines
          label="Variables"
          className="input mono"
          rows={2}
          placeholder="{}"
          onChange={(event) => setVariables(event.target.value)}
        />
        {following ? (
          <Button icon={Square} onClick={() => setFollowing(undefined)}>
            Stop
          </Button>
        ) : (
          <Action look="primary" icon={Play} run={run}>
            Run
          </Action>
        )}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which needs the keyboard's focus */}
      <section className="card reply" aria-label="Reply" tabIndex={0}>
        <pre>{replies.map((reply) => JSON.stringify(reply, null, 2)).join("\n\n")}</pre>
        {replies.length === 0 && <p className="muted">The reply appears here.</p>}
      </section>
      <Reference />
    </div>
  );
}
