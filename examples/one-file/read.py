"""Read a photo with the exported model and no platewise: python read.py platewise.onnx photo.jpg

It needs: pip install onnxruntime pillow
"""

import sys

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

model, photo = sys.argv[1:]
session = onnxruntime.InferenceSession(model)
picture = np.asarray(ImageOps.exif_transpose(Image.open(photo)).convert("RGB"))

for corners, text, confidence in zip(*session.run(None, {"picture": picture[None]}), strict=True):
    print("".join(chr(point) for point in text if point), f"{confidence:.2f}", corners.round().tolist())
