// What every view shares. Users' text only ever becomes text nodes and attribute values, never markup.

export const $ = (selector) => document.querySelector(selector);

export function make(tag, attributes = {}, ...children) {
  const drawn = tag === "svg" || tag === "polygon";
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), reported(value));
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const plate = (text) => (text ? make("span", { class: "plate" }, text) : make("span", { class: "tag" }, "Unread"));
export const hint = (...parts) => make("p", { class: "hint" }, parts.filter(Boolean).join(" · "));
export const empty = (text) => make("p", { class: "empty" }, text);
export const percent = (share) => `${Math.floor(share * 100)}% sure`;

export class LoginNeeded extends Error {}

export async function api(path, { json, anyStatus, ...options } = {}) {
  if (json) Object.assign(options, { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } });
  const reply = await fetch(path, options);
  const body = reply.status === 204 ? null : await reply.json();
  if (reply.status === 401 && path !== "v1/login") throw new LoginNeeded();
  if (!reply.ok && !anyStatus) throw new Error(body.error);
  return body;
}

let fading;
export function say(text, bad = false) {
  Object.assign($("#message"), { textContent: text, hidden: false, className: bad ? "bad" : "" });
  clearTimeout(fading);
  fading = setTimeout(() => ($("#message").hidden = true), bad ? 12000 : 4000);
}

// Wraps an event handler, so that its failure is shown.
export const reported = (handler) => async (event) => {
  if ($("#message").className === "bad") $("#message").hidden = true;
  try {
    await handler(event);
  } catch (error) {
    if (!(error instanceof LoginNeeded)) say(error.message, true);
  }
};

export const on = (selector, type, handler) => $(selector).addEventListener(type, reported(handler));

// A form's fields that are filled in.
export const filled = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
