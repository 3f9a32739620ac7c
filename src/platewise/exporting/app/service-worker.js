// Keeps the app's files, so that it opens with no network.
// A browser fetches them again when this file changes, and VERSION changes with every one of them.
const VERSION = "{{version}}";
const FILES = [/* {{files}} */];
const RUNTIME = ["ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"].map((name) => `node_modules/onnxruntime-web/dist/${name}`);

// Copies of the app in other folders of one site keep their own caches.
const PREFIX = `platewise ${registration.scope} `;
const CACHE = PREFIX + VERSION;

async function install() {
  const cache = await caches.open(CACHE);
  await Promise.all([...FILES, ...RUNTIME].map(async (file) => {
    const reply = await fetch(file, { cache: "no-cache" });
    if (!reply.ok) throw new Error(`${file}: ${reply.status}`);
    // A copy, since a page may not be opened from a reply that was redirected, as index.html often is.
    await cache.put(file, new Response(await reply.blob()));
  }));
  await skipWaiting();
}

async function activate() {
  const old = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(old.map((name) => caches.delete(name)));
  await clients.claim();
}

async function answer(request) {
  const file = request.url.split(/[?#]/)[0].replace(/\/$/, "/index.html");
  return (await caches.match(file, { cacheName: CACHE })) ?? fetch(request);
}

addEventListener("install", (event) => event.waitUntil(install()));
addEventListener("activate", (event) => event.waitUntil(activate()));
addEventListener("fetch", (event) => event.respondWith(answer(event.request)));
