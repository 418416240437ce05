/** Values as people read them, in the browser's language. */

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Instant = string | number;

/** Making a formatter costs far more than using one. */
function cached<K, F>(make: (key: K) => F) {
  const made = new Map<K, F>();
  return (key: K) => {
    const formatter = made.get(key) ?? make(key);
    made.set(key, formatter);
    return formatter;
  };
}

const currencies = cached(
  (currency: string) => new Intl.NumberFormat(undefined, { style: "currency", currency }),
);
const clocks = cached(
  (timeZone?: string) => new Intl.DateTimeFormat(undefined, { timeStyle: "short", timeZone }),
);
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const numbers = cached(
  (maximumFractionDigits: number) => new Intl.NumberFormat(undefined, { maximumFractionDigits }),
);

/** The amount goes in as text, so that no digit is lost to a float. */
export const money = ({ amount, currency }: { amount: string; currency: string }) =>
  currencies(currency).format(amount as `${number}`);
export const clockTime = (at: Instant, timeZone?: string) => clocks(timeZone).format(new Date(at));
export const dateAndTime = (at: Instant) => calendar.format(new Date(at));
export const number = (value: number, decimals = 0) => numbers(decimals).format(value);
export const percent = (share: number) => `${number(share * 100)}%`;
export const count = (n: number, one: string, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const distance = (meters: number) =>
  meters < 950 ? `${Math.round(meters / 10) * 10} m` : `${number(meters / 1000, 1)} km`;

export function duration(milliseconds: number) {
  const minutes = Math.round(Math.max(milliseconds, 0) / MINUTE);
  if (minutes < 1) return "<1 min";
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** `READY_FOR_PICKUP` and `OrderPickedUp` as sentences. */
export const words = (name: string) =>
  sentence(
    name
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .replaceAll("_", " ")
      .toLowerCase(),
  );
export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** Short enough to call across a kitchen. */
export const ticket = (id: string) => `#${id.slice(0, 4).toUpperCase()}`;
