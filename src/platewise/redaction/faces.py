"""Finding faces with YuNet, whose weights the user brings or asks to have fetched."""

import os
from pathlib import Path
from threading import local
from typing import Any

import cv2
import numpy as np

from platewise.errors import ModelError, require_extra
from platewise.matching import distinct
from platewise.media.pixels import Pixels
from platewise.media.sampling import resize
from platewise.results import Box
from platewise.vision.detector import Detection

DOWNLOAD = "download"
REPOSITORY, FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
REVISION = "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310"
FACE_FLOOR = 0.3
SIDES, MOST_ZOOM = (1280, 2560), 2
"""The finest view has a long side in this range, where that takes no more enlarging than this."""
COARSER, COARSEST_SIDE = 4, 160
"""YuNet finds faces of about 10 to 300 px, so the views get smaller until any face would fit."""


class FaceFinder:
    """`model` is an ONNX file, a folder that holds one, or the word "download". It can go to another process."""

    def __init__(self, model: str) -> None:
        self._file = _fetched() if model == DOWNLOAD else _file_at(Path(model))
        self._own = local()  # A detector keeps its input, so each thread needs one.
        self._rows(np.zeros((32, 32, 3), np.uint8))  # So that a wrong file is refused before any work.

    def __reduce__(self) -> tuple[Any, ...]:
        return FaceFinder, (self._file,)

    def find(self, frame: Pixels) -> list[Detection]:
        height, width = frame.shape[:2]
        side, faces = max(width, height), []
        scale = min(max(SIDES[0] / side, 1), MOST_ZOOM, SIDES[1] / side)
        while True:
            size = max(1, round(width * scale)), max(1, round(height * scale))
            for x, y, wide, high, *_, score in self._rows(resize(frame, size)):
                box = Box(x / scale, y / scale, (x + wide) / scale, (y + high) / scale)
                faces += [Detection(box, score, scale, False)] if box.area else []
            if (scale := scale / COARSER) * side < COARSEST_SIDE:
                return distinct(faces, 0.3)

    def _rows(self, picture: Pixels) -> list[list[float]]:
        """Left, top, width, height, five landmarks and the score of each face."""
        try:
            if not hasattr(self._own, "detector"):
                self._own.detector = _detector(self._file)
            self._own.detector.setInputSize(picture.shape[1::-1])
            rows = self._own.detector.detect(picture)[1]
        except cv2.error as error:
            raise ModelError(f"{self._file} is no YuNet face model that this OpenCV can run") from error
        return [] if rows is None else list(rows.tolist())


def _detector(file: str) -> cv2.FaceDetectorYN:
    # OpenCV 5 warns of a setting that it makes itself.
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    try:
        return cv2.FaceDetectorYN.create(file, "", (32, 32), FACE_FLOOR)
    finally:
        cv2.utils.logging.setLogLevel(level)


def _file_at(path: Path) -> str:
    files = sorted(path.glob("*.onnx")) if os.path.isdir(path) else [path]
    if len(files) != 1 or not os.path.isfile(files[0]):
        raise ModelError(f"{path} is no face model: give YuNet's .onnx file, or '{DOWNLOAD}' to fetch {REPOSITORY}")
    return str(files[0].absolute())


def _fetched() -> str:
    require_extra("faces", "fetching the face model", "huggingface_hub")
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False)
    except Exception as error:  # It lets some errors of its HTTP client through, such as a proxy's refusal.
        cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
        advice = f"save its {FILE}, and give that"
        raise ModelError(f"cannot fetch {REPOSITORY} from huggingface.co ({cause}): {advice}") from error
