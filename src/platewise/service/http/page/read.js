// Reading a photo, or this device's camera.

import { $, api, empty, hint, make, on, percent, plate, reported } from "./common.js";

const [picture, video, overlay] = $("#stage").children;
let stream = null;

function read(image) {
  const body = new FormData();
  body.append("image", image);
  return api("v1/read", { method: "POST", body });
}

function show(result) {
  overlay.setAttribute("viewBox", `0 0 ${result.width} ${result.height}`);
  overlay.replaceChildren(...result.plates.map((p) => make("polygon", { points: p.corners.join(" "), class: p.text ? "" : "unread" })));
  const cards = result.plates.map((p) =>
    make("div", { class: "card row" }, plate(p.text), hint(p.text && percent(p.confidence), p.vehicle?.kind, `${result.elapsed_ms.toFixed(0)} ms`)),
  );
  $("#plates").replaceChildren(...(cards.length ? cards : [make("div", { class: "card" }, empty("No plate found."))]));
}

async function readPhoto(file) {
  if (!file) return;
  leave();
  location.hash = "read";
  $("#plates").replaceChildren();
  $("#stage").hidden = true;
  const result = await read(file);
  URL.revokeObjectURL(picture.src);
  picture.src = URL.createObjectURL(file);
  $("#stage").hidden = picture.hidden = false;
  show(result);
}

async function readLive() {
  if (stream) return leave();
  // Browsers give a live camera only to HTTPS and localhost. Elsewhere the phone takes one photo.
  if (!navigator.mediaDevices) return $("#snapshot").click();
  const mine = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: 1280 } });
  stream = video.srcObject = mine;
  $("#live").textContent = "Stop the camera";
  picture.hidden = true;
  $("#stage").hidden = video.hidden = false;
  try {
    await video.play();
    const canvas = document.createElement("canvas");
    while (stream === mine) {
      Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight }).getContext("2d").drawImage(video, 0, 0);
      const result = await read(await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85)));
      if (stream === mine) show(result);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  } finally {
    if (stream === mine) leave();
  }
}

export function leave() {
  if (!stream) return;
  for (const track of stream.getTracks()) track.stop();
  stream = null;
  $("#live").textContent = "Use this device's camera";
  $("#stage").hidden = video.hidden = true;
}

on("#live", "click", readLive);
for (const input of ["#photo", "#snapshot"]) {
  on(input, "change", (event) => readPhoto(event.target.files[0]).finally(() => (event.target.value = "")));
}
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", reported((event) => (event.preventDefault(), readPhoto(event.dataTransfer.files[0]))));
addEventListener("paste", reported((event) => readPhoto(event.clipboardData.files[0])));
