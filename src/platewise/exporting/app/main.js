// Joins the camera, the photo, the model and the list.

import { Agreement } from "./agreement.js";
import { watch } from "./camera.js";
import { csv } from "./csv.js";
import { List } from "./list.js";
import { loaded, read } from "./model.js";
import { complain, outline, part, showList, showPhotoPlates, stage } from "./view.js";

// A photo has no other frames to agree with it, so it must be surer.
const SURE_IN_A_PHOTO = 0.9;

const list = new List((stored) => {
  showList(list.entries, (entry) => list.remove(entry));
  complain("storage", stored ? null : "The browser will not store the list. Export it before you close the app.");
});
const say = (status) => (part("status").textContent = status);
// The camera or the photo that has the stage. The next one aborts it.
let task = new AbortController();
let watching = false;
let resume = false;

function begin(camera) {
  task.abort();
  task = new AbortController();
  watching = camera;
  resume = false;
  part("camera").textContent = camera ? "Stop camera" : "Start camera";
  complain("task", null);
  return task.signal;
}

function rest(problem) {
  begin(false);
  stage("idle", "The camera is off.");
  say("");
  complain("task", problem);
}

async function startCamera() {
  const signal = begin(true);
  const video = part("video");
  const agreement = new Agreement();
  let since;
  let frames = 0;
  stage("video");
  say("Loading the model…");
  await watch(video, signal, async () => {
    const plates = agreement.update(await read(video), Date.now());
    if (signal.aborted) return;
    outline(plates, video.videoWidth, video.videoHeight, (plate) => plate.agreed);
    for (const { agreed } of plates.filter((plate) => plate.agreed)) {
      // A better view corrects what was listed while this plate has been in view, and nothing older.
      const mistaken = agreed.replaces && list.find(agreed.replaces);
      if (mistaken?.first >= agreed.since) list.remove(mistaken);
      list.note(agreed, "camera", Date.now());
    }
    if (since) frames++;
    else {
      since = performance.now();
      say("");
    }
    if (performance.now() - since >= 2000) {
      say(`${((1000 * frames) / (performance.now() - since)).toFixed(1)} frames a second`);
      [since, frames] = [performance.now(), 0];
    }
  }).catch((error) => signal.aborted || rest(`${error.message} You can still read a photo.`));
}

async function readPhoto(file) {
  const signal = begin(false);
  const photo = part("photo");
  const sure = (plate) => plate.confidence >= SURE_IN_A_PHOTO;
  URL.revokeObjectURL(photo.src);
  photo.src = URL.createObjectURL(file);
  stage("photo");
  say("Reading…");
  try {
    await photo.decode().catch(() => {
      throw new Error("It is damaged, or not a kind of picture that this browser opens. JPEG and PNG always work.");
    });
    const plates = await read(file);
    if (signal.aborted) return;
    outline(plates, photo.naturalWidth, photo.naturalHeight, sure);
    showPhotoPlates(plates, sure);
    for (const plate of plates.filter(sure).reverse()) list.note(plate, file.name, Date.now());
    say("");
  } catch (error) {
    if (!signal.aborted) rest(`${file.name} cannot be read. ${error.message}`);
  }
}

function exportList() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([csv(list.entries)], { type: "text/csv;charset=utf-8" }));
  link.download = "plates.csv";
  link.click();
}

async function keepOffline() {
  const workers = navigator.serviceWorker;
  const tell = (ready) => (part("offline").textContent = ready ? "The app works offline." : "The app will not work offline here.");
  if (!workers) return tell(false);
  if (workers.controller) workers.oncontrollerchange = () => (part("update").hidden = false);
  workers.ready.then(() => tell(true));
  // After the model has loaded, so that the large files come from the browser's cache and not twice from the server.
  await loaded.catch(() => {});
  const registration = await workers.register("service-worker.js").catch(() => tell(Boolean(workers.controller)));
  registration?.installing?.addEventListener("statechange", ({ target }) => target.state === "redundant" && tell(Boolean(registration.active)));
}

part("camera").onclick = () => (watching ? rest() : startCamera());
part("choose").onclick = () => part("file").click();
part("file").onchange = ({ target }) => {
  if (target.files.length) readPhoto(target.files[0]);
  // So that the same photo can be chosen again.
  target.value = "";
};
part("export").onclick = exportList;
part("clear").onclick = () => confirm("Remove every plate from the list?") && list.clear();
part("reload").onclick = () => location.reload();
document.onvisibilitychange = () => {
  if (document.hidden && watching) {
    rest();
    resume = true;
  } else if (!document.hidden && resume) startCamera();
};

list.onChange(true);
loaded.catch((error) => {
  rest();
  part("camera").disabled = part("choose").disabled = true;
  complain("model", `The model did not load. ${error.message}`);
});
startCamera();
keepOffline();
