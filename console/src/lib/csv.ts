export type Cell = string | number | null | undefined;

/** A spreadsheet would run text that begins like a formula, so such text gets an apostrophe. */
function field(cell: Cell) {
  const text = String(cell ?? "");
  const isFormula = /^\s*[=+\-@]|^[\t\r]/.test(text) && !/^-?\d+(\.\d+)?$/.test(text);
  const safe = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** The first row's keys are the header. Excel needs the byte order mark to read UTF-8. */
export function csv(rows: Record<string, Cell>[]) {
  const lines = [Object.keys(rows[0] ?? {}), ...rows.map(Object.values)];
  return new Blob(["\uFEFF", ...lines.map((line) => `${line.map(field).join(",")}\r\n`)], {
    type: "text/csv",
  });
}
