import { graphql } from "@/gql";
import { MINUTE, SECOND } from "@/lib/format";
import type { Api } from "./client";

const Now = graphql(`query Now { now }`);

/** The server's time. A phone's clock may be wrong, and the demo's runs fast. */
export class Clock {
  private offset = 0;

  constructor(private readonly api: Api) {}

  now = () => Date.now() + this.offset;

  /** Asks seldom while the two clocks keep pace, and each second while they do not or the server is away. */
  follow() {
    let [pause, due] = [SECOND, 0];
    const ask = async () => {
      if (due === Number.POSITIVE_INFINITY || (Date.now() < due && this.api.isConnected.get())) return;
      due = Number.POSITIVE_INFINITY;
      // The Api itself notes and shows a lost connection.
      const reply = await this.api.request(Now, {}).catch(() => null);
      const offset = reply ? Date.parse(reply.now) - Date.now() : this.offset;
      pause = Math.abs(offset - this.offset) > 2 * SECOND ? 0 : Math.min(2 * pause + SECOND, MINUTE);
      [this.offset, due] = [offset, Date.now() + pause];
    };
    ask();
    const timer = setInterval(ask, SECOND);
    return () => clearInterval(timer);
  }
}
