// The camera, and its frames one at a time.

const WISHES = { facingMode: "environment", width: 1280, height: 720, frameRate: 24 };
const REFUSALS = {
  NotAllowedError: "The camera is not allowed. Allow it in the browser’s settings for this site, then start it again.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "The camera is busy. Close the other app that uses it, then start it again.",
};

// Shows the camera in `video`, and waits for `onFrame` with each new frame that there is time for.
// It ends when `signal` says so, and throws an error for people if the camera fails.
export async function watch(video, signal, onFrame) {
  if (!isSecureContext) {
    throw new Error("A browser gives its camera only to a page on HTTPS or localhost, and this one is on plain HTTP.");
  }
  const stream = await navigator.mediaDevices.getUserMedia({ video: WISHES }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? `The camera did not start: ${error.message}.`);
  });
  const [track] = stream.getVideoTracks();
  let fresh = false;
  let wake = () => {};
  let request, awake;
  const onPresented = () => {
    fresh = true;
    wake();
    request = video.requestVideoFrameCallback(onPresented);
  };
  const stop = () => {
    track.stop();
    wake();
  };
  track.onended = stop;
  signal.addEventListener("abort", stop);
  try {
    if (signal.aborted) return;
    video.srcObject = stream;
    request = video.requestVideoFrameCallback(onPresented);
    await video.play();
    awake = await navigator.wakeLock?.request().catch(() => null);
    while (track.readyState === "live") {
      // A frame that is read twice would seem to agree with itself.
      if (fresh) {
        fresh = false;
        await onFrame();
      } else await new Promise((resolve) => (wake = resolve));
    }
    throw new Error("The camera has stopped.");
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    track.stop();
    video.cancelVideoFrameCallback(request ?? 0);
    awake?.release();
  }
}
