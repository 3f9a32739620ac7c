// The list as a file for programs and spreadsheets.

import { shown } from "./texts.js";

const COLUMNS = {
  source: (entry) => entry.source,
  text: (entry) => entry.text,
  confidence: (entry) => entry.confidence.toFixed(4),
  first_seen: (entry) => new Date(entry.first).toISOString(),
  last_seen: (entry) => new Date(entry.last).toISOString(),
  // Its unseen marks also keep a spreadsheet from taking 0123, 12E45 or MAR12 for a number or a date.
  shown: (entry) => shown(entry.text),
};

function cell(text) {
  // What a spreadsheet would run as a formula gets an apostrophe.
  const harmless = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\r\n]/.test(harmless) ? `"${harmless.replaceAll('"', '""')}"` : harmless;
}

// Oldest first. The byte order mark tells Excel that it is UTF-8.
export function csv(entries) {
  const rows = entries.map((entry) => Object.values(COLUMNS).map((column) => cell(column(entry)))).reverse();
  return `\ufeff${[Object.keys(COLUMNS), ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}
