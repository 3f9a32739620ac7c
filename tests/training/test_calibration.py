"""Fitting the scores, on made-up outcomes whose true odds are known."""

from importlib.util import find_spec
from random import Random

import numpy as np
import pytest

import platewise
from platewise.geometry import quad_of
from platewise.synthetic.scenes import street_with_car
from platewise.vision.evidence import Evidence

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs the 'train' extra")
NOTHING = Evidence(*[0.0] * len(Evidence._fields))


def made_up(count, shift=0.0, seed=0):
    """A plate's log odds rise with the detection. A vehicle speaks against one, which no fit may believe."""
    from platewise.training.calibration import Outcome

    random, found = Random(seed), []
    for _ in range(count):
        evidence = NOTHING._replace(
            detection=random.random(), vehicle=random.random(), legibility=random.uniform(-3, 2)
        )
        odds = 8 * evidence.detection - 3.5 - evidence.vehicle + shift, evidence.legibility + shift
        found.append(Outcome(evidence, *(random.random() < 1 / (1 + np.exp(-each)) for each in odds)))
    return found


@pytest.fixture(scope="module")
def fitted():
    from platewise.training.calibration import fit

    return fit(made_up(3000))


def chance(score, **measures):
    return score.weigh(NOTHING._replace(**measures)).chance


def test_a_fit_finds_the_true_probabilities_and_keeps_each_measures_way(fitted):
    found = [chance(fitted.plate, detection=each, vehicle=0.5) for each in (0.25, 0.5, 0.75)]
    assert found == pytest.approx([0.12, 0.5, 0.88], abs=0.07)
    # The truth is 0.73, but the wrong texts count extra.
    assert 0.6 < chance(fitted.text, legibility=1) < 0.71
    assert all((np.diff(fitted.plate.curves[name].log_odds) >= 0).all() for name in ("detection", "vehicle"))


def test_adjusting_follows_many_outcomes_and_not_a_few(fitted):
    from platewise.training.calibration import fit

    before, few, many = (
        chance(each.text, legibility=0) for each in (fitted, *(fit(made_up(n, -2, 1), fitted) for n in (3, 1500)))
    )
    assert abs(few - before) < 0.15 and many == pytest.approx(0.12, abs=0.06)


def test_too_few_outcomes_for_a_new_fit_are_refused():
    from platewise.training.calibration import fit

    with pytest.raises(platewise.UsageError, match="add photos"):
        fit(made_up(15))


def test_an_outcome_says_what_is_true_of_the_find(recognizer):
    from platewise.training.calibration import outcomes
    from platewise.training.trials import Trial

    scene, box = street_with_car("KT58WXB", 640, 480)
    quads = (quad_of(box),)
    trials = [Trial(scene, quads, (text,)) for text in ("KT58WXB", "KT58WXB7", None)]
    trials += [
        Trial(scene, decoys=quads),
        Trial(scene),
        Trial(scene, quads, ("KT58WXB",)).scaled(0.7).part(box.grown(9, 19)),
    ]
    truths = [max(outcomes(recognizer, [trial]), key=lambda each: each.evidence.detection)[1:] for trial in trials]
    assert truths == [(True, True), (True, False), (True, None), (False, False), (None, None), (True, True)]
