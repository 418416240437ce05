import { Signal } from "@/lib/signal";

export type Session = {
  token: string;
  /** The demo's link says so. It grants nothing: it only shows an admin the other roles' screens. */
  isDemo: boolean;
};

const KEY = "waybill.session";

/** Each tab keeps its own session. A new tab, or a restarted tablet, takes the latest. */
export const session = new Signal<Session | null>(
  JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "null"),
);

export function remember(signedIn: Session) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, JSON.stringify(signedIn));
}

export function signIn(signedIn: Session) {
  remember(signedIn);
  session.set(signedIn);
}

export function signOut() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  session.set(null);
}

/** A token travels in the fragment, which no browser sends to a server or puts in a referrer. */
export const signInLink = (token: string) => `${location.origin}/#token=${token}`;

export function readLink(link: string): Session | null {
  const fragment = new URLSearchParams(link.split("#")[1]);
  const token = fragment.get("token");
  return token ? { token, isDemo: fragment.has("demo") } : null;
}

/** Signs in from the address, and takes the token out of it. A tracking link is no sign-in. */
export function followLink() {
  const linked = readLink(location.href);
  if (!linked || location.pathname === "/track") return;
  history.replaceState(null, "", location.pathname);
  signIn(linked);
}
