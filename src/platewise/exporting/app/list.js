// The list of plates, newest first, kept in the browser's storage. An entry is { text, confidence, source, first, last }.

import { comparable } from "./texts.js";

// Copies of the app in other folders of one site keep their own lists.
const KEY = `platewise-1 ${new URL(".", import.meta.url).pathname}`;
// A plate in view is noted again only so often.
const REFRESH_MS = 5000;

export class List {
  entries = [];

  // `onChange` is given whether the list could be stored.
  constructor(onChange) {
    this.onChange = onChange;
    this.#load();
    addEventListener("storage", () => {
      this.#load();
      onChange(true);
    });
  }

  #load() {
    try {
      this.entries = JSON.parse(localStorage.getItem(KEY)) ?? [];
    } catch {
      // Storage is turned off. The first change will say so.
    }
  }

  #change(entries) {
    this.entries = entries;
    let stored = true;
    try {
      localStorage.setItem(KEY, JSON.stringify(entries));
    } catch {
      stored = false;
    }
    this.onChange(stored);
  }

  find(text) {
    return this.entries.find((entry) => comparable(entry.text) === comparable(text));
  }

  note({ text, confidence }, source, now) {
    const known = this.find(text);
    if (!known) this.#change([{ text, confidence, source, first: now, last: now }, ...this.entries]);
    else if (now - known.last >= REFRESH_MS || confidence > known.confidence + 0.02) {
      Object.assign(known, { last: now }, confidence > known.confidence && { text, confidence });
      this.#change(this.entries);
    }
  }

  remove(entry) {
    this.#change(this.entries.filter((other) => other !== entry));
  }

  clear() {
    this.#change([]);
  }
}
