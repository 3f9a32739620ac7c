// Read a photo with the exported model: npm install, then node read.mjs platewise.onnx photo.jpg

import { readFile } from "node:fs/promises";
import * as ort from "onnxruntime-web";
import sharp from "sharp";

const [model, photo] = process.argv.slice(2);
const session = await ort.InferenceSession.create(await readFile(model));
const { data, info } = await sharp(photo).autoOrient().removeAlpha().raw().toBuffer({ resolveWithObject: true });
const picture = new ort.Tensor("uint8", data, [1, info.height, info.width, 3]);

const { corners, text, confidence } = await session.run({ picture });
const [count, longest] = text.dims;
for (let row = 0; row < count; row++) {
  const points = text.data.subarray(row * longest, (row + 1) * longest).filter(Boolean);
  const quad = Array.from(corners.data.subarray(row * 8, (row + 1) * 8), Math.round);
  console.log(String.fromCodePoint(...points), confidence.data[row].toFixed(2), JSON.stringify(quad));
}
