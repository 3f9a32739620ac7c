// Passes as they arrive, and search.

import { fields, remember, toPass } from "./address.js";
import { api, query, session } from "./api.js";
import { badge, button, empty, fill, handler, heading, hint, make, moreButton, showIfChanged, showList } from "./dom.js";
import { choice, columns, field, tick } from "./forms.js";
import { capital, count, isoDay, movement, outcome, OUTCOMES, plate, vehicle, when, whose } from "./words.js";

export const title = "Passes";

const PAGE = 50;
const KINDS = ["car", "truck", "bus", "motorcycle"];
const COLOURS = ["black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "brown"];

function noPicture({ target }) {
  if (target.className !== "none") Object.assign(target, { className: "none", src: "page/icon.svg" });
}

function passRow(pass) {
  const picture = pass.picture ? "thumbnail" : "crop";
  return make("li", {},
    make("a", { class: "pass", ...toPass(pass.id) },
      make("img", { class: picture, src: `v1/passes/${pass.id}/${picture}.jpg`, alt: "", loading: "lazy", onerror: noPicture }),
      make("div", { class: "grow" },
        make("p", { class: "row" }, plate(pass.printed), outcome(pass), pass.first_read && badge("Corrected"), pass.trial && badge("Trial")),
        whose(pass) && make("p", {}, whose(pass)),
        hint(capital(when(pass.first_seen)), pass.source, movement(pass), vehicle(pass.vehicle)))));
}

// The form's fields as the service's filters. A day with no time counts whole.
function filters({ from, from_time, to, to_time, ...rest }) {
  const start = new Date(`${from}T${from_time || "00:00"}`), end = new Date(`${to}T${to_time || "23:59"}`);
  // A year that is still being typed is no filter yet.
  const seconds = (date, more) => (date.getFullYear() > 1970 && date.getFullYear() < 3000 ? date / 1000 + more : null);
  return query({ ...rest, since: seconds(start, 0), until: seconds(end, 60) });
}

function searchForm(given, oninput) {
  const among = (label, name, options) => choice(label, name, [["", "All"], ...options], { value: given[name] });
  const moment = (label, name) => make("div", { class: "moment" },
    field(label, name, { type: "date", value: given[name] }), field(`${label} time`, `${name}_time`, { type: "time", value: given[`${name}_time`] }));
  const named = (keys) => keys.map((key) => [key, capital(key)]);
  const narrowed = Object.keys(given).some((key) => !["plate", "name", "pass"].includes(key));
  return make("form", { class: "card stack", role: "search", oninput, onsubmit() {} },
    columns(
      field("Plate", "plate", { type: "search", value: given.plate, placeholder: "AB12, A?12*", maxlength: 40, autocapitalize: "characters" }),
      field("Name", "name", { type: "search", value: given.name, maxlength: 200 })),
    make("details", { open: narrowed }, make("summary", {}, "More filters"),
      make("div", { class: "stack" },
        columns(
          among("Camera", "camera", []),
          among("Outcome", "outcome", Object.entries(OUTCOMES).map(([key, { label }]) => [key, label])),
          among("Vehicle", "vehicle", named(KINDS)),
          among("Colour", "colour", named(COLOURS))),
        make("div", { class: "columns wide" }, moment("From", "from"), moment("To", "to")),
        make("input", { type: "hidden", name: "text", value: given.text }),
        tick("Corrected passes only", "corrected", { value: "true", checked: Boolean(given.corrected) }),
        hint("In a plate, ? stands for any one character and * for any run of them."))));
}

export function open(root) {
  const given = fields(), list = make("ul", { class: "list" }), nothing = make("div"), total = make("p", { "aria-live": "polite" });
  const exports = [["passes.csv", "Export CSV"], ["labels.zip", "Export corrections"]].map(([file, label]) => make("a", { download: true, "data-file": file }, label));
  const arrived = button("", () => load().then(() => scrollTo(0, 0)), { class: "main arrived", hidden: true });
  const more = moreButton(loadOlder), form = searchForm(given, search), cameraChoice = form.elements.camera;
  let shown = [], asked = null, counted = null, turn = 0, typing;

  function offerCameras(chosen) {
    const names = [...new Set([...session.cameras, chosen].filter(Boolean))];
    showIfChanged(cameraChoice, names, () => [new Option("All", ""), names.map((name) => new Option(name, name, false, name === chosen))]);
  }

  function typed() {
    const now = Object.fromEntries(new FormData(form));
    for (const side of ["from", "to"]) {
      if (now[`${side}_time`] && !now[side]) now[side] = form.elements[side].value = isoDay(new Date());
    }
    return now;
  }

  function search(event) {
    if (event.target.name === "plate") form.elements.text.value = "";
    remember(typed());
    aim();
    clearTimeout(typing);
    typing = setTimeout(handler(load), 200);
  }

  function aim() {
    asked = filters(typed());
    turn++;
    for (const link of exports) link.href = `v1/${link.dataset.file}?${asked}`;
  }

  function draw(passes) {
    shown = passes;
    showList(list, shown, passRow);
    const advice = session.cameras.length ? "Each vehicle that a camera sees will be listed here." : make("a", { href: "#cameras" }, "Add a camera");
    showIfChanged(nothing, [shown.length > 0, asked.size > 0, session.cameras.length > 0], () =>
      !shown.length && (asked.size ? empty("No pass fits this search.", make("a", { href: "#passes" }, "Show all passes")) : empty("No passes yet.", advice)));
  }

  // Null if the search has changed meanwhile.
  async function fetched(path) {
    const mine = turn, reply = await api(path);
    return mine === turn ? reply : null;
  }

  async function recount(newest) {
    const state = `${turn} ${newest.map((pass) => pass.id)}`;
    const reply = state === counted ? null : await fetched(`passes/count?${asked}`);
    if (!reply) return;
    counted = state;
    fill(total, make("b", {}, count(reply.count, "pass", "passes")), asked.get("text") && [" of ", plate(asked.get("text"))]);
  }

  function showNewest(newest) {
    draw(newest);
    [arrived.hidden, more.hidden] = [true, newest.length < PAGE];
    list.dataset.turn = turn;
  }

  async function load() {
    const newest = await fetched(`passes?${asked}&limit=${PAGE}`).catch(refused);
    if (!newest) return;
    showNewest(newest);
    await recount(newest);
  }

  // A search that cannot be made is no fault of the service's.
  function refused(error) {
    if (error.status !== 400) throw error;
    showNewest([]);
    total.textContent = `Check the ${error.field ?? "search"}. ${error.message}`;
  }

  async function loadOlder() {
    const older = shown.length && (await fetched(`passes?${asked}&limit=${4 * PAGE}&after=${shown.at(-1).id}`));
    if (!older) return;
    draw([...shown, ...older]);
    more.hidden = older.length < 4 * PAGE;
  }

  // New passes push the rest down, so they wait behind a button while the user may be aiming at one.
  function inUse() {
    const pointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
    return pointedAt || list.querySelector(":focus-visible") || list.getBoundingClientRect().top < 0 || shown.length > PAGE || document.querySelector("dialog[open]");
  }

  async function refresh() {
    offerCameras(cameraChoice.value);
    const newest = await fetched(`passes?${asked}&limit=${PAGE}`).catch(refused);
    if (!newest) return;
    if (list.dataset.turn !== String(turn) || !shown.length || !inUse()) showNewest(newest);
    else {
      const latest = new Map(newest.map((pass) => [pass.id, pass])), listed = new Set(shown.map((pass) => pass.id));
      const waiting = newest.filter((pass) => !listed.has(pass.id) && pass.first_seen >= shown.at(-1).first_seen).length;
      draw(shown.map((pass) => latest.get(pass.id) ?? pass));
      Object.assign(arrived, { hidden: !waiting, textContent: waiting < PAGE ? `Show ${count(waiting, "new pass", "new passes")}` : "Show new passes" });
    }
    await recount(newest);
  }

  // `pass` is null for one that was deleted, and there is no `id` when many were.
  const changed = handler(({ detail: { id, pass } }) => {
    counted = null;
    return id ? draw(shown.map((each) => (each.id === id ? pass : each)).filter(Boolean)) : load();
  });
  addEventListener("passchanged", changed);
  offerCameras(given.camera);
  aim();
  fill(root, heading("h1", title), form, make("div", { class: "row spread" }, total, make("p", { class: "row links" }, exports)), arrived, list, nothing, more);
  return { refresh, leave: () => (removeEventListener("passchanged", changed), clearTimeout(typing)) };
}
