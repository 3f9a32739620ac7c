"""The graph's arithmetic, piece by piece, against the library's."""

import numpy as np
import onnxruntime
import pytest
from builders import reading

from platewise import Box, Vehicle
from platewise.geometry import bounds
from platewise.media.sampling import flatten
from platewise.synthetic.scenes import street_with_car
from platewise.vision import ctc, evidence
from platewise.vision.models import SHIPPED
from platewise.vision.scores import load_scores
from platewise.vision.shapes import ALPHABET, READER_SIZE

onnx = pytest.importorskip("onnx", reason="needs the 'export' extra")

from platewise.exporting.graph import ctc as graph_ctc  # noqa: E402
from platewise.exporting.graph import evidence as graph_evidence  # noqa: E402
from platewise.exporting.graph import sampling, scores, tracing  # noqa: E402
from platewise.exporting.graph.reader import Reading  # noqa: E402


def compiled(function, *dtypes):
    graph, _ = tracing.trace(function, dtypes)
    opsets = [onnx.helper.make_opsetid("", tracing.OPSET)]
    model = onnx.helper.make_model(graph, ir_version=tracing.IR_VERSION, opset_imports=opsets)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    inputs = list(zip((each.name for each in graph.input), dtypes, strict=True))
    return lambda *given: session.run(None, {n: np.asarray(x, t) for (n, t), x in zip(inputs, given, strict=True)})


def test_the_beam_search_gives_the_librarys_texts():
    def decode(frames):
        texts, chances = graph_ctc.ranked(*graph_ctc.decode(frames, "0OAB"), "0OAB")
        return graph_ctc.code_points(texts, "0OAB"), chances

    run, random = compiled(decode, np.float32), np.random.default_rng(0)
    for _ in range(100):
        # Runs of doubtful characters between sure blanks, with repeats, and with O against 0.
        logits = random.normal(0, 4, (16, 5)).repeat(random.integers(1, 3, 16), 0)[:16]
        logits[random.random(16) < 0.6, 0] += 30
        (points, *_), (chance, *_) = run(frames := ctc.softmax(logits))
        text, expected = ctc.ranked(ctc.decode(frames, "0OAB"))[0]
        assert "".join(map(chr, points[points > 0])) == text and chance == pytest.approx(expected, abs=0.01)


def test_a_text_too_long_for_its_row_is_dropped_and_not_cut():
    run = compiled(lambda frames: graph_ctc.decode(frames, "AB"), np.float32)
    assert [run(np.eye(3)[[1, 2] * pairs])[1].max() for pairs in (7, 9)] == [1, 0]


@pytest.mark.parametrize("size", [0.4, 1, 2, 5], ids=["small", "usual", "large", "past the frame"])
def test_a_warp_gives_the_librarys_pixels(size, scene):
    quad = np.array([[-80, -25], [75, -10], [82, 21], [-70, 30]]) * size * (1 + (size > 2)) + scene[1].centre
    run = compiled(lambda picture, quad: [sampling.flatten(picture, quad, READER_SIZE)], np.uint8, np.float32)
    difference = run(scene[0], quad)[0].astype(int) - flatten(scene[0], quad, READER_SIZE)
    assert abs(difference).mean() < (0.2 if size <= 1 else 3)


def test_every_measure_and_score_is_the_librarys():
    names, learnt = [name for name in evidence.Evidence._fields if name != "plate"], load_scores(SHIPPED)

    def measure(picture, quad, text, chance, verdict, detection, vehicles):
        vehicle = graph_evidence.carriers(graph_evidence.bounds(quad)[None], vehicles)[0]
        read, best = Reading(quad, text, chance, verdict), tracing.value(0.9)
        found = graph_evidence.evidence_of(picture, read, ALPHABET, detection, vehicle, best)
        assert sorted(found) == sorted(names)
        return *(found[name] for name in names), *(scores.weigh(each, found | {"plate": chance}) for each in learnt)

    run = compiled(measure, np.uint8, np.float32, np.int64, *[np.float32] * 4)
    random, seen = np.random.default_rng(0), []
    car, plate = street_with_car("KT58 WXB", 640, 360)
    hidden = car.copy()
    hidden[:, round(plate.x2) - 14 : round(plate.x2) + 16] = (30, 200, 220)
    pictures = [car, hidden, car[: round(plate.y2)], car[:, : round(plate.x2) + 3]]
    for case in range(48):
        picture, text = pictures[case % 4], ["KT58W", "OPEN", "7", "123بم", "京A12345", "AB12345678"][case // 8]
        box = plate._replace(x2=plate.x2 - random.choice([0, 14, 14, 55]))
        read = reading((text, random.random()), box=box, verdict=random.dirichlet(np.full(7, 0.2)))
        vehicles = [Vehicle(plate.grown(*random.uniform(0.7, 6, 2)), "car", random.random()) for _ in range(case % 3)]
        detection = 0 if case % 7 == 0 else random.uniform(0.2, 0.9)
        vehicle = evidence.carrier(bounds(read.quad), vehicles)
        expected = evidence.evidence_of(picture, read, detection, vehicle, 0.9, not detection)
        symbols = [0] * (graph_ctc.LONGEST - len(text)) + [ALPHABET.index(character) + 1 for character in text]
        rows = np.reshape([[*each.box, each.confidence] for each in vehicles], (-1, len(Box._fields) + 1))
        *found, is_a_plate, is_right = run(picture, read.quad, symbols, read.chance, read.verdict, detection, rows)
        seen.append([float(getattr(expected, name)) for name in names])
        assert dict(zip(names, map(float, found), strict=True)) == pytest.approx(
            dict(zip(names, seen[-1], strict=True)), abs=1e-3
        )
        chances = [each.weigh(expected._replace(plate=read.chance)).chance for each in learnt]
        assert [is_a_plate, is_right] == pytest.approx(chances, abs=1e-4)
    assert all(np.ptp(seen, axis=0)), "the cases must vary every measure"
