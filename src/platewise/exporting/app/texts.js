// The rules of plate text.

// Many plates draw O and 0 alike.
export const comparable = (text) => text.replaceAll("O", "0");

// How many characters two texts have in common, in the same order.
export function shared(one, other) {
  let row = Array(other.length + 1).fill(0);
  for (const character of one) {
    const next = [0];
    for (let at = 0; at < other.length; at++) next.push(character === other[at] ? row[at] + 1 : Math.max(row[at + 1], next[at]));
    row = next;
  }
  return row.at(-1);
}

// Whether `text` is `whole` with some characters hidden.
export const isPiece = (text, whole) => text.length < whole.length && shared(text, whole) === text.length;

// For people. A text runs from left to right as it stands on the plate, so Arabic letters must not join or turn round.
export const shown = (text) => `\u202d${text.replace(/[\u0600-\u06ff]/g, " $& ").replace(/ +/g, " ").trim()}\u202c`;
