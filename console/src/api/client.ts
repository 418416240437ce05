import { type Client, createClient } from "graphql-ws";
import type { TypedDocumentString } from "@/gql/graphql";
import { SECOND } from "@/lib/format";
import { Signal } from "@/lib/signal";

export type Operation<Data, Variables> = TypedDocumentString<Data, Variables>;
type Fault = { message: string; extensions?: { code?: unknown } };
export type Reply<Data = unknown> = { data?: Data | null; errors?: readonly Fault[] };

const ANSWER_WITHIN = 30 * SECOND;
const PING_EVERY = 10 * SECOND;
const LONGEST_PAUSE = 5 * SECOND;
const TOKEN_REFUSED = 4403;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }

  static of(faults: readonly Fault[] = []) {
    return new ApiError(
      faults[0]?.message ?? "the server gave no answer",
      String(faults[0]?.extensions?.code),
    );
  }

  /** Whether trying again may help. */
  static isPassing(error: Error) {
    return error instanceof ApiError && ["OFFLINE", "UNAVAILABLE", "RATE_LIMITED"].includes(error.code);
  }
}

/** The public API, as the holder of one token sees it. */
export class Api {
  readonly isConnected = new Signal(true);
  /** The token has expired or been revoked. */
  readonly isRefused = new Signal(false);
  private readonly socket: Client;

  constructor(public token: string | null) {
    let silence: number | undefined;
    this.socket = createClient({
      url: `${location.origin.replace("http", "ws")}/graphql`,
      connectionParams: () => this.credentials(),
      lazyCloseTimeout: 5 * SECOND,
      keepAlive: PING_EVERY,
      retryAttempts: Number.POSITIVE_INFINITY,
      shouldRetry: () => !this.isRefused.get(),
      retryWait: (tries) => {
        const pause = Math.min(250 * 2 ** tries, LONGEST_PAUSE) * (0.5 + Math.random());
        return new Promise((resume) => setTimeout(resume, pause));
      },
      on: {
        connected: () => this.isConnected.set(true),
        // A phone that changes networks leaves a socket that is dead, and never closes.
        ping: (received) => {
          if (!received) silence = window.setTimeout(() => this.socket.terminate(), PING_EVERY);
        },
        pong: (received) => received && clearTimeout(silence),
        closed: (event) => {
          clearTimeout(silence);
          const { code } = event as CloseEvent;
          if (code === TOKEN_REFUSED) this.isRefused.set(true);
          else if (code !== 1000) this.isConnected.set(false);
        },
      },
    });
  }

  async request<Data, Variables>(operation: Operation<Data, Variables>, variables: Variables): Promise<Data> {
    const { data, errors } = await this.send<Data>(operation.toString(), variables);
    if (data && !errors?.length) return data;
    const error = ApiError.of(errors);
    if (error.code === "UNAUTHENTICATED") this.isRefused.set(true);
    throw error;
  }

  /** The whole reply, errors and all. */
  send<Data>(query: string, variables: unknown): Promise<Reply<Data>> {
    return this.post(
      "/graphql",
      new Blob([JSON.stringify({ query, variables })], { type: "application/json" }),
    );
  }

  async post<Answer>(path: string, body: Blob): Promise<Answer> {
    try {
      const signal = AbortSignal.timeout(ANSWER_WITHIN);
      const answer = await (
        await fetch(path, { method: "POST", headers: this.credentials(), body, signal })
      ).json();
      this.isConnected.set(true);
      return answer;
    } catch {
      this.isConnected.set(false);
      throw new ApiError("the server cannot be reached", "OFFLINE");
    }
  }

  /** It starts again by itself after a lost connection. Returns the way to end it. */
  subscribe<Data>(
    query: string,
    variables: unknown,
    next: (data: Data) => void,
    fail: (error: Error) => void,
  ) {
    return this.socket.subscribe<Data>(
      { query, variables: variables as Record<string, unknown> },
      {
        next: ({ data }) => data && next(data),
        error: (cause) =>
          fail(Array.isArray(cause) ? ApiError.of(cause) : new Error("the connection was closed")),
        complete: () => {},
      },
    );
  }

  private credentials(): Record<string, string> {
    return this.token ? { authorization: `Bearer ${this.token}` } : {};
  }
}
