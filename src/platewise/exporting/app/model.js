// The page's side of the worker.

const worker = new Worker("worker.js");
const waiting = [];
const nextAnswer = () => new Promise((resolve, reject) => waiting.push({ resolve, reject }));

worker.onmessage = ({ data }) => {
  const { resolve, reject } = waiting.shift();
  if (data.error) reject(new Error(data.error));
  else resolve(data.plates);
};
worker.onerror = () => waiting.splice(0).forEach(({ reject }) => reject(new Error("This browser cannot run it.")));

export const loaded = nextAnswer();

// A frame that gives its own pixels saves a fifth of the time, but not every browser's does, nor one that is turned.
function plainFrame(video) {
  if (!window.VideoFrame || !("rotation" in VideoFrame.prototype)) return null;
  const frame = new VideoFrame(video);
  const asShown = !frame.rotation && !frame.flip && frame.visibleRect.width === frame.displayWidth;
  if (asShown && frame.format && frame.allocationSize({ format: "RGBX" }) === 4 * video.videoWidth * video.videoHeight) return frame;
  frame.close();
  return null;
}

// The plates in a video's present frame or in an image file, best first: { text, confidence, corners }.
export async function read(source) {
  await loaded;
  const live = source instanceof HTMLVideoElement;
  const image = (live && plainFrame(source)) || (await createImageBitmap(source));
  worker.postMessage({ image, live }, [image]);
  return nextAnswer();
}
