// What the page shows. All text goes in as text, never as markup.

import { shown } from "./texts.js";

const MOST_ROWS = 200;
const LABEL_PIXELS = 16;
const problems = new Map();

export const part = (id) => document.getElementById(id);
const percent = (chance) => `${Math.floor(100 * chance)}%`;

function make(tag, attributes, ...children) {
  const svg = ["g", "polygon", "text"].includes(tag);
  const node = svg ? document.createElementNS(part("outlines").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Says what is wrong with one topic, or with no message that nothing is any more.
export function complain(topic, message) {
  if (problems.get(topic) === message) return;
  problems.set(topic, message);
  part("problems").replaceChildren(...[...problems.values()].filter(Boolean).map((each) => make("p", {}, each)));
}

// `name` is "video", "photo" or "idle".
export function stage(name, message = "") {
  for (const id of ["video", "photo", "idle"]) part(id).hidden = id !== name;
  part("idle").textContent = message;
  part("found").hidden = true;
  part("outlines").replaceChildren();
  if (name === "idle") part("stage").style.removeProperty("--shape");
}

// Draws plates on a picture of this size. Those that are `sure` are green.
export function outline(plates, width, height, sure) {
  const svg = part("outlines");
  if (svg.getAttribute("viewBox") !== `0 0 ${width} ${height}`) svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  part("stage").style.setProperty("--shape", `${width} / ${height}`);
  const size = LABEL_PIXELS * Math.max(width / svg.clientWidth, height / svg.clientHeight);
  svg.replaceChildren(...plates.map((plate) => {
    const [xs, ys] = [0, 1].map((axis) => plate.corners.map((corner) => corner[axis]));
    const label = shown(plate.agreed?.text ?? plate.text) + (sure(plate) ? "" : "?");
    const half = Math.min(0.33 * size * (label.length - 1), width / 2);
    const x = Math.min(Math.max((Math.min(...xs) + Math.max(...xs)) / 2, half), width - half);
    const above = Math.min(...ys) - 0.45 * size;
    const y = above > size ? above : Math.min(Math.max(...ys) + 1.15 * size, height - 0.3 * size);
    const shape = make("polygon", { points: plate.corners.join(" ") });
    return make("g", { class: sure(plate) ? "sure" : "" }, shape, make("text", { x, y, "font-size": size }, label));
  }));
}

function row({ text, confidence }, details, ...more) {
  const plate = make("span", { class: "plate" }, shown(text));
  const about = make("span", { class: "quiet" }, [percent(confidence), ...details].join(" · "));
  return make("li", { "data-text": text }, make("div", {}, plate, about), ...more);
}

export function showPhotoPlates(plates, sure) {
  const rows = plates.map((plate) => row(plate, sure(plate) ? [] : ["not sure enough for the list"]));
  part("in-photo").replaceChildren(...(rows.length ? rows : [make("li", {}, "No plate could be read.")]));
  part("found").hidden = false;
}

export function showList(entries, remove) {
  part("plates").replaceChildren(...entries.slice(0, MOST_ROWS).map((entry) => {
    const seen = new Date(entry.last);
    const today = seen.toDateString() === new Date().toDateString();
    const button = make("button", { "aria-label": `Remove ${entry.text}` }, "✕");
    button.onclick = () => remove(entry);
    return row(entry, [seen.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" })], button);
  }));
  part("count").textContent = entries.length || "";
  part("export").disabled = part("clear").disabled = !entries.length;
  const more = entries.length > MOST_ROWS ? `The newest ${MOST_ROWS} are shown. The CSV has them all.` : "";
  part("hint").textContent = entries.length ? more : "Point the camera at a plate. It is listed once several frames agree on it.";
}
