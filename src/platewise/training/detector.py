"""The detector's recipe: windows of real scenes at every scale, from a whole street to a bare plate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from platewise.geometry import Floats, bounds, frame_of, homography, project, quad_of, rotation, sides
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic.lettering import any_colour, filled
from platewise.synthetic.overlays import add_caption, paste
from platewise.synthetic.plates import random_plate
from platewise.training import augment, mounting
from platewise.training.data import TRUSTED_LABEL, Scene
from platewise.training.recipe import Batch, Recipe, Sample
from platewise.vision import networks
from platewise.vision.shapes import KINDS, STRIDE, VEHICLE_REACH

SIZE = (256, 192)
WINDOW = Box(0, 0, *SIZE)
VIEWS_OF_A_SCENE = 3
PLATE, VEHICLE = 0, 1
CELL_X, CELL_Y = np.meshgrid(*((np.arange(side // STRIDE, dtype=np.float32) + 0.5) * STRIDE for side in SIZE))


class DetectorRecipe(Recipe):
    name, batch_size, outputs = "detector", 24, ("maps", "kinds")
    any_size = True
    network = staticmethod(networks.Detector)
    normalise = staticmethod(networks.centred)

    @staticmethod
    def settled(network: nn.Module) -> list[nn.Module]:
        return networks.slow_to_train(network)

    @staticmethod
    def chains(network: nn.Module) -> list[nn.Module]:
        blocks = [layer for layer in network.modules() if isinstance(layer, networks.Bottleneck)]
        return [network.get_submodule("stride8"), *blocks, network.get_submodule("mix8")]

    @cached_property
    def _weights(self) -> list[float]:
        """Cumulative weights of the scenes, which lift small sources and rare kinds of vehicle."""
        sizes = Counter(scene.source for scene in self.data.scenes)

        def weight(scene: Scene) -> float:
            largest = max(scene.vehicles, key=lambda vehicle: vehicle[0].area, default=None)
            return float(sizes[scene.source] ** -0.35 * (1.8 if largest and largest[1] else 1))

        return list(accumulate(map(weight, self.data.scenes)))

    @cached_property
    def _plateless(self) -> list[Scene]:
        return [scene for scene in self.data.scenes if scene.plates == []]

    @cached_property
    def _real_plates(self) -> list[Pixels]:
        large = [(scene, quad) for scene in self.data.scenes for quad in scene.plates or () if sides(quad)[0] > 60]
        return [mounting.cut_out(scene.decode(), quad) for scene, quad in Random(0).sample(large, min(len(large), 500))]

    def samples(self, random: Random) -> Iterator[Sample]:
        while True:
            scene = random.choices(self.data.scenes, cum_weights=self._weights)[0]
            image, plates = scene.decode(), list(scene.plates or [])
            for _ in range(VIEWS_OF_A_SCENE):
                yield self._view(random, scene, image, plates, _window(random, image, plates))
                if plates and random.random() < 0.6:
                    plates = [augment.replace_plate(random, image, quad)[1] for quad in plates]
            if plates and random.random() < 0.3:
                # The place for a plate is no plate.
                emptied = image.copy()
                for quad in plates:
                    mounting.remove_plate(random, emptied, quad)
                yield self._view(random, scene, emptied, [], _window(random, image, plates), negatives=plates)
            if random.random() < 0.25:
                yield self._bare(random, image, plates)
            yield from self._refitted(random, scene, image, plates)

    def _refitted(self, random: Random, scene: Scene, image: Pixels, plates: list[Floats]) -> Iterator[Sample]:
        """The nearest vehicle with panels and adverts, and a lorry or a bus with a plate where they carry one."""
        near = [
            (box.area, box, KINDS[kind])
            for box, kind, score in scene.vehicles
            if score >= TRUSTED_LABEL and box.width > 200
        ]
        _, vehicle, kind = max(near, default=(0, None, ""))
        for _ in range(2 if (heavy := kind in ("truck", "bus")) else random.random() < 0.2):
            if not vehicle:
                return
            refitted, mounted = image.copy(), list(plates)
            if heavy:
                for quad in plates:
                    mounting.remove_plate(random, refitted, quad)
                plate = mounting.any_plate(random, self._real_plates, self.data.typefaces)
                mounted = [mounting.mount(random, refitted, vehicle, plate)]
            negatives = mounting.decorate(random, refitted, vehicle, mounted)
            yield self._view(random, scene, refitted, mounted, _window(random, image, mounted), negatives)

    def _bare(self, random: Random, image: Pixels, plates: list[Floats]) -> Sample:
        """A picture that is all one plate, one word or part of a scene, as the engine sees it when it steps back."""
        draw = random.random()
        if draw < 0.2 and self.data.words:
            image, plates = random.choice(self.data.words).decode(), []
        elif draw < 0.5 and self._plateless:
            image, plates = random.choice(self._plateless).decode(), []
            height, width = (round(side * random.uniform(0.3, 1)) for side in image.shape[:2])
            top, left = random.randint(0, image.shape[0] - height), random.randint(0, image.shape[1] - width)
            image = image[top : top + height, left : left + width]
        elif draw < 0.8 and plates and bounds(plates[0]).width > 40:
            x1, y1, x2, y2 = map(round, bounds(plates[0]).grown(*[random.uniform(1, 1.3)] * 2).clipped(frame_of(image)))
            image, plates = image[y1:y2, x1:x2], [plates[0] - np.array([x1, y1], np.float32)]
        else:
            image = random_plate(random).image
            plates = [quad_of(frame_of(image))]
        whole = frame_of(image)
        scale = min(96 / whole.width, 64 / whole.height) * augment.log_uniform(random, 0.8, 1.6)
        window = quad_of(whole.sized(SIZE[0] / scale, SIZE[1] / scale)) + augment.noise(random, 2) * 8 / scale
        return self._view(random, Scene("bare", b"", plates, []), image, plates, window)

    def _view(
        self, random: Random, scene: Scene, image: Pixels, plates: list[Floats], window: Floats,
        negatives: Sequence[Floats] = (),
    ) -> Sample:  # fmt: skip
        matrix = homography(window, quad_of(WINDOW))
        picture = flatten(image, window, SIZE)
        if random.random() < 0.7:
            on_scene = np.zeros(SIZE[::-1], np.uint8)
            cv2.fillConvexPoly(on_scene, project(quad_of(frame_of(image)), matrix).round().astype(np.int32), (1,))
            picture = np.asarray(cv2.copyTo(picture, on_scene, filled(*SIZE[::-1], any_colour(random, 60, 150))))

        targets = _Targets()
        if scene.plates is None:
            targets.care[PLATE] = 0
        boxes = [bounds(project(quad, matrix)) for quad in plates]
        for box, kind, score in sorted(scene.vehicles, key=lambda vehicle: -vehicle[0].area):
            # A vehicle is rounder than its box, so its turned box is bounded by an octagon and not by the corners.
            outline = np.concatenate([quad_of(box.grown(1, 0.6)), quad_of(box.grown(0.6, 1))])
            seen = bounds(project(outline, matrix))
            if not any(plate.share_in(seen) > 0.5 for plate in boxes):
                # Background plates are often unlabelled.
                targets.damp(PLATE, seen, 0.3)
            shown = seen.clipped(WINDOW)
            if score >= TRUSTED_LABEL and seen.share_in(WINDOW) > 0.3 and min(shown.width, shown.height) > 8:
                targets.add(VEHICLE, shown, kind)
            else:
                targets.damp(VEHICLE, seen, 0)
        for quad in negatives:
            targets.care[PLATE][_cells(bounds(project(quad, matrix)))] = 1
        for box in boxes:
            if box.share_in(WINDOW) > 0.65 and box.width >= 7:
                targets.add(PLATE, box.clipped(WINDOW))
                targets.care[PLATE][_cells(box)] = 1
            else:
                targets.damp(PLATE, box, 0)

        if random.random() < 0.15:
            picture = augment.smear(random, picture, random.uniform(1.5, max([3] + [b.width / 12 for b in boxes])))
        picture = augment.night(random, picture, boxes) if random.random() < 0.1 else augment.relight(random, picture)
        if random.random() < 0.3:
            picture = self._with_other_text(random, picture, boxes, targets)
        if random.random() < 0.3:
            # A closer look enlarges a plate of few pixels, with its noise and its JPEG blocks.
            coarsest = min(1, max([0.36] + [15 / box.width for box in boxes]))
            picture = augment.capture(random, picture, augment.log_uniform(random, coarsest, max(coarsest, 0.6)))
        elif random.random() < 0.35:
            picture = augment.capture(random, picture)
        return {"picture": picture, **vars(targets)}

    def _with_other_text(self, random: Random, picture: Pixels, plates: list[Box], targets: "_Targets") -> Pixels:
        """Add a caption or a sign, unless it would cover a plate."""
        changed = picture.copy()
        if random.random() < 0.7 or not self.data.words:
            box = add_caption(random, changed, augment.log_uniform(random, 4, 22))
        else:
            word, height = random.choice(self.data.words).decode(), augment.log_uniform(random, 7, 40)
            x, y = random.uniform(0, SIZE[0]), random.uniform(0, SIZE[1])
            box = Box(x, y, x, y).sized(height * word.shape[1] / word.shape[0], height)
            paste(changed, word, quad_of(box))
        if any(plate.clipped(box).area for plate in plates):
            return picture
        targets.care[PLATE][_cells(box)] = 1
        return changed

    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        maps, kinds = outputs
        logits, heat = maps[:, :2], batch["heat"]
        chance, centres = logits.sigmoid(), heat == 1
        missed = -F.logsigmoid(logits) * (1 - chance) ** 2 * centres
        imagined = -F.logsigmoid(-logits) * chance**2 * (1 - heat) ** 4 * batch["care"]
        focal = (missed + imagined).sum((0, 2, 3)) / centres.sum((0, 2, 3)).clamp(min=4)

        pull = batch["pull"]
        overlap = _generalised_iou(maps[:, 2:].unflatten(1, (2, 4)), batch["boxes"])
        fit = ((1 - overlap) * pull).sum((0, 2, 3)) / pull.sum((0, 2, 3)).clamp(min=1)

        kinds, share = F.interpolate(kinds, scale_factor=2.0), pull[:, VEHICLE] / pull[:, VEHICLE].sum().clamp(min=1)
        # Nine vehicles in ten are cars.
        balance = torch.tensor([1.0, 4.0, 3.5, 2.5], device=kinds.device)
        kind = (F.cross_entropy(kinds, batch["kind"], balance, reduction="none") * share).sum()
        return {
            "loss": focal[PLATE] + 2 * fit[PLATE] + 0.6 * focal[VEHICLE] + fit[VEHICLE] + 0.6 * kind,
            "plate focal": focal[PLATE],
            "plate overlap": 1 - fit[PLATE],
            "vehicle focal": focal[VEHICLE],
            "kind": ((kinds.argmax(1) == batch["kind"]) * share).sum(),
        }

    def imitation(self, outputs: tuple[Tensor, ...], taught: tuple[Tensor, ...], batch: Batch) -> Tensor:
        """Scores count wherever either network sees something, and boxes and kinds where the teacher does."""
        (maps, kinds), (their_maps, their_kinds) = outputs, taught
        seen = their_maps[:, :2].sigmoid() ** 2
        either = torch.maximum(seen, maps[:, :2].detach().sigmoid() ** 2)
        scores = either * (maps[:, :2] - their_maps[:, :2]) ** 2
        boxes = seen * (maps[:, 2:] - their_maps[:, 2:]).unflatten(1, (2, 4)).abs().sum(2)
        centres = (2 * scores + boxes).sum((0, 2, 3)) / seen.sum((0, 2, 3)).clamp(min=1)
        kind = F.kl_div(kinds.log_softmax(1), their_kinds.log_softmax(1), reduction="none", log_target=True).sum(1)
        share = F.avg_pool2d(seen[:, VEHICLE], 2)
        loss: Tensor = 3 * centres[PLATE] + 1.5 * centres[VEHICLE] + 2 * (kind * share).sum() / share.sum().clamp(min=1)
        return loss

    @staticmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        one, other = expected[0][:, :2].sigmoid(), found[0][:, :2].sigmoid()
        boxes = (expected[0][:, 2:] - found[0][:, 2:]).unflatten(1, (2, 4)).abs().amax(2)
        # A network that has barely begun marks nothing, so its strongest cells count too.
        marked = torch.maximum(one, other) >= one.amax().clamp(max=0.3)
        alike: Tensor = ((one - other).abs() < 0.15) & (boxes < 0.3)
        return alike[marked]


def _window(random: Random, image: Pixels, plates: list[Floats]) -> Floats:
    """The part of a scene that one sample shows."""
    frame, draw = frame_of(image), random.random()
    if plates and draw < 0.6:
        plate = bounds(random.choice(plates))
        wide = random.uniform(130, 245) if draw < 0.05 else augment.log_uniform(random, 9, 90)
        scale = min(wide / plate.width, 0.95 * SIZE[1] / plate.height, 4)
        room = np.maximum(np.array(SIZE) / scale - (plate.width, plate.height), 0) * 0.45
        centre = plate.centre + room * (random.uniform(-1, 1), random.uniform(-1, 1))
        # Keep as much of the window as possible on the scene.
        slack = np.abs(np.array(frame[2:]) - np.array(SIZE) / scale) / 2
        centre = centre.clip(frame.centre - slack, frame.centre + slack)
    else:
        scale = SIZE[0] / frame.width * augment.log_uniform(random, 0.7, 2.2)
        room = np.abs(np.array(frame[2:]) - np.array(SIZE) / scale) / 2
        centre = frame.centre + room * (random.uniform(-1, 1), random.uniform(-1, 1))
    stretch = augment.log_uniform(random, 0.87, 1.15)
    roll = random.uniform(-36, 36) if random.random() < 0.18 else random.gauss(0, 2.5)
    corners = quad_of(Box(0, 0, 0, 0).sized(SIZE[0] / scale, SIZE[1] / scale * stretch))
    if not plates and random.random() < 0.5:
        corners = corners[[1, 0, 3, 2]]
    return np.asarray(corners @ rotation(roll) + centre, np.float32)


def _cells(box: Box) -> tuple[slice, slice]:
    x1, y1, x2, y2 = (max(0, int(edge // STRIDE)) for edge in box)
    return (slice(y1, y2 + 1), slice(x1, x2 + 1)) if box.clipped(WINDOW).area else (slice(0), slice(0))


class _Targets:
    """The maps that one sample should give. The first axis is `PLATE` or `VEHICLE`."""

    def __init__(self) -> None:
        shape = (2, *CELL_X.shape)
        self.heat = np.zeros(shape, np.float32)
        self.care = np.ones(shape, np.float32)  # the weight of a cell as background
        self.pull = np.zeros(shape, np.float32)  # the weight of a cell's box; each object's sum to 1
        self.boxes = np.zeros((2, 4, *CELL_X.shape), np.float32)  # edges, in cells from the cell's centre
        self.kind = np.zeros(CELL_X.shape, np.int64)

    def damp(self, what: int, box: Box, weight: float) -> None:
        care = self.care[what][_cells(box)]
        np.minimum(care, weight, out=care)

    def add(self, what: int, box: Box, kind: int = 0) -> None:
        x, y = box.centre
        spread_x, spread_y = (max(side / 8, 0.55 * STRIDE) for side in (box.width, box.height))
        bell = np.exp(-(((CELL_X - x) / spread_x) ** 2 + ((CELL_Y - y) / spread_y) ** 2) / 2)
        bell /= bell.max()
        mine = (bell > 0.3) & (bell >= self.heat[what])
        self.heat[what] = np.maximum(self.heat[what], bell)
        self.pull[what][mine] = bell[mine] / bell[mine].sum()
        edges = np.stack([box.x1 - CELL_X, box.y1 - CELL_Y, box.x2 - CELL_X, box.y2 - CELL_Y]) / STRIDE
        self.boxes[what][:, mine] = edges[:, mine]
        if what == VEHICLE:
            self.kind[mine] = kind


def _generalised_iou(raw: Tensor, edges: Tensor) -> Tensor:
    """Both are batch x 2 x 4 x rows x columns: the network's `dx, dy, log w, log h`, and true edges."""
    reach = torch.tensor([1, VEHICLE_REACH], device=raw.device).view(1, 2, 1, 1, 1)
    centre, size = raw[:, :, :2] * reach, raw[:, :, 2:].clamp(-4, 6).exp()
    low, high, true_low, true_high = centre - size / 2, centre + size / 2, edges[:, :, :2], edges[:, :, 2:]

    def area(extent: Tensor) -> Tensor:
        return extent[:, :, 0] * extent[:, :, 1]

    shared = area((torch.minimum(high, true_high) - torch.maximum(low, true_low)).clamp(min=0))
    union = area(size) + area(true_high - true_low) - shared
    hull = area(torch.maximum(high, true_high) - torch.minimum(low, true_low))
    return shared / union - (hull - union) / hull
