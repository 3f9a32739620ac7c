// Camera views, with areas drawn by hand and the set-up check.

import { $, api, empty, hint, make, say } from "./common.js";

const KINDS = { zones: "Zone", masks: "Mask", gate_zones: "Gate zone" };
const HELP = "Only plates in a zone count, those in a mask never do, and a gate opens only for a plate in a gate zone.";
const panels = new Map();

class Panel {
  constructor(name) {
    this.path = `v1/cameras/${name}`;
    this.draft = null; // The outlines as edited, until they are saved.
    this.drawing = null; // The kind of the outline that taps add to.
    this.state = make("span");
    this.picture = make("img", { alt: `The view from ${name}` });
    this.overlay = make("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", onclick: (event) => this.addPoint(event) });
    this.stage = make("div", { class: "stage" }, this.picture, this.overlay);
    this.tools = Object.entries(KINDS).map(([kind, label]) => make("button", { "data-kind": kind, onclick: () => this.begin(kind) }, `+ ${label}`));
    this.saveButton = make("button", { class: "main", onclick: () => this.save() }, "Save");
    this.help = hint(HELP);
    this.check = make("div");
    const clear = make("button", { onclick: () => this.edit({ zones: [], masks: [], gate_zones: [] }) }, "Clear");
    const reset = make("button", { onclick: () => this.send({ method: "DELETE" }) }, "Use the settings file");
    this.editor = make("div", { class: "camera" }, this.stage, make("div", { class: "row" }, ...this.tools, clear, reset, this.saveButton), this.help);
    this.node = make("article", { class: "card camera" }, make("div", { class: "row" }, make("h2", {}, name), this.state), this.editor, this.check);
  }

  update(camera) {
    this.camera = camera;
    Object.assign(this.state, { textContent: camera.online ? "online" : "offline" }).className = `tag ${this.state.textContent}`;
    this.editor.hidden = !camera.online;
    if (camera.online && this.picture.complete) this.picture.src = `${this.path}/frame.jpg?${Date.now()}`;
    const { plates, faults } = camera.check;
    const lines = Object.values(faults).map((text) => make("p", { class: "fault" }, text));
    const verdict = plates ? `Set-up check: recent plates (${plates}) are large, sharp and level.` : "Set-up check: waiting for a plate to come into view.";
    this.check.replaceChildren(...(lines.length ? lines : [hint(verdict)]));
    this.draw();
  }

  draw() {
    const outlines = Object.entries(this.draft ?? this.camera.outlines);
    this.overlay.replaceChildren(...outlines.flatMap(([kind, all]) => all.map((points) => make("polygon", { class: kind, points: points.join(" ") }))));
    this.stage.classList.toggle("drawing", Boolean(this.drawing));
    for (const tool of this.tools) tool.setAttribute("aria-pressed", tool.dataset.kind === this.drawing);
    this.saveButton.disabled = !this.draft;
    this.help.textContent = this.drawing ? "Tap each corner on the picture, then save." : HELP;
  }

  edit(draft, drawing = null) {
    Object.assign(this, { draft, drawing }).draw();
  }

  begin(kind) {
    const draft = this.draft ?? structuredClone(this.camera.outlines);
    draft[kind].push([]);
    this.edit(draft, kind);
  }

  addPoint(event) {
    if (!this.drawing) return;
    const { left, top, width, height } = this.overlay.getBoundingClientRect();
    this.draft[this.drawing].at(-1).push([(event.clientX - left) / width, (event.clientY - top) / height]);
    this.draw();
  }

  save() {
    const outlines = Object.entries(this.draft).map(([kind, all]) => [kind, all.filter((points) => points.length)]);
    if (outlines.some(([, all]) => all.some((points) => points.length < 3))) throw new Error("An area needs three corners or more.");
    const written = (points) => points.flat().map((share) => `${(share * 100).toFixed(1)}%`).join(",");
    return this.send({ method: "PUT", json: Object.fromEntries(outlines.map(([kind, all]) => [kind, all.map(written)])) });
  }

  async send(options) {
    this.camera = await api(`${this.path}/areas`, options);
    this.edit(null);
    say("Saved.");
  }
}

export async function refresh() {
  const cameras = await api("v1/cameras");
  if (!cameras.length) $("#cameras").replaceChildren(empty("No cameras. Add them to a settings file, and start with --config."));
  for (const camera of cameras) {
    if (!panels.has(camera.name)) $("#cameras").append(panels.set(camera.name, new Panel(camera.name)).get(camera.name).node);
    panels.get(camera.name).update(camera);
  }
}
