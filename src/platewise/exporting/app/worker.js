// Runs the models, off the page's thread. A message is { image, live }, and its answer the plates in it.

const RUNTIME = "node_modules/onnxruntime-web/dist/";
// Safari refuses a larger canvas, so a photo with more pixels is scaled down.
const MOST_PIXELS = 4096 * 4096;

const canvas = new OffscreenCanvas(1, 1);
const context = canvas.getContext("2d", { willReadFrequently: true });
const loading = load();
// The session for photos takes seconds to start, so it waits for the first one.
let forPhotos;
// What the live model gave for the last frame, and that frame's size.
let last;

async function download(file) {
  const advice = file.startsWith(RUNTIME) ? "Run npm install in the app’s folder." : "Export the app again.";
  const reply = await fetch(file).catch(() => {
    throw new Error("The server cannot be reached. Open the app once while it can.");
  });
  if (!reply.ok) throw new Error(`The server lacks ${file}. ${advice}`);
  return reply.arrayBuffer();
}

async function load() {
  const files = [`${RUNTIME}ort.wasm.bundle.min.mjs`, `${RUNTIME}ort-wasm-simd-threaded.wasm`, "live.onnx", "platewise.onnx"];
  const [script, wasmBinary, liveModel, photoModel] = await Promise.all(files.map(download));
  // Many servers do not know that .mjs is JavaScript, and a browser imports nothing else.
  const ort = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  Object.assign(ort.env.wasm, { wasmBinary, numThreads: 1 });
  return { ort, photoModel, forFrames: await ort.InferenceSession.create(liveModel) };
}

async function pixelsOfFrame(frame) {
  const rgba = new Uint8Array(frame.allocationSize({ format: "RGBX" }));
  await frame.copyTo(rgba, { format: "RGBX" });
  return { rgb: withoutAlpha(rgba), width: frame.displayWidth, height: frame.displayHeight, scale: 1 };
}

async function pixelsOfBitmap(bitmap) {
  const scale = Math.min(1, Math.sqrt(MOST_PIXELS / (bitmap.width * bitmap.height)));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.floor(side * scale)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.globalCompositeOperation = "copy";
  context.drawImage(bitmap, 0, 0, width, height);
  return { rgb: withoutAlpha(context.getImageData(0, 0, width, height).data), width, height, scale };
}

// In place, a pixel at a time: each one's alpha is written over by the next.
function withoutAlpha(rgba) {
  const view = new DataView(rgba.buffer);
  const count = rgba.length / 4;
  for (let pixel = 0; pixel < count; pixel++) view.setUint32(3 * pixel, view.getUint32(4 * pixel, true), true);
  return new Uint8Array(rgba.buffer, 0, 3 * count);
}

async function runOnPhoto(picture) {
  const { ort, photoModel } = await loading;
  forPhotos ??= await ort.InferenceSession.create(photoModel);
  return forPhotos.run({ picture });
}

async function runOnFrame(picture) {
  const { ort, forFrames } = await loading;
  const size = picture.dims.join();
  // Turning the phone changes the size, and then nothing is where it was.
  const { corners, vehicles, count } = last?.size === size ? last : {
    corners: new ort.Tensor("float32", [], [0, 4, 2]),
    vehicles: new ort.Tensor("float32", [], [0, 5]),
    count: new ort.Tensor("int64", [0n], []),
  };
  last = { size, ...(await forFrames.run({ picture, last_corners: corners, last_vehicles: vehicles, last_count: count })) };
  return last;
}

async function read({ image, live }) {
  const { ort } = await loading;
  const { rgb, width, height, scale } = await (image.copyTo ? pixelsOfFrame(image) : pixelsOfBitmap(image)).finally(() => image.close());
  const picture = new ort.Tensor("uint8", rgb, [1, height, width, 3]);
  const { corners, text, confidence } = await (live ? runOnFrame : runOnPhoto)(picture);
  const longest = text.dims[1];
  return Array.from(confidence.data, (chance, row) => ({
    text: String.fromCodePoint(...text.data.subarray(row * longest, (row + 1) * longest).filter(Boolean)),
    confidence: chance,
    corners: [0, 2, 4, 6].map((at) => Array.from(corners.data.subarray(8 * row + at, 8 * row + at + 2), (x) => x / scale)),
  }));
}

const answer = (work) => work.then((plates) => postMessage({ plates }), (error) => postMessage({ error: error.message ?? `${error}` }));
// The first answer says whether the model has loaded. The others follow in the order of their questions.
let answered = answer(loading.then(() => []));
onmessage = ({ data }) => (answered = answered.then(() => answer(read(data))));
