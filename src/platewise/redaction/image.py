"""Planning the covers of one photo."""

from collections.abc import Iterator
from dataclasses import replace

from platewise.geometry import Size, frame_of
from platewise.matching import distinct
from platewise.media.painting import Patch, painted
from platewise.media.pixels import Pixels
from platewise.redaction.covers import Painter, Style
from platewise.redaction.finding import MOST_ROUNDS, TURNS, Find, Finder
from platewise.redaction.outlines import lengths, padded, share_under
from platewise.redaction.places import FOUND_PLATES, Kind, Place, Plan
from platewise.redaction.report import BARE_VEHICLE, LEFT_OPEN, STILL_FOUND, WEAK_DETECTION, Doubt
from platewise.redaction.request import Request
from platewise.redaction.scoring import LIKELY, WORTH_SHOWING, worth_covering
from platewise.results import Box
from platewise.vision.reader import LEGIBLE_WIDTH
from platewise.vision.recognizer import Recognizer


def plan_photo(frames: list[Pixels], recognizer: Recognizer, request: Request) -> Plan:
    """`frames` are the ways in which one photo can be shown: with and without its transparency."""
    finder, whole = Finder(recognizer, request.faces), frame_of(frames[0])
    size = _size_of(frames[0])
    finds: list[Find] = []
    late: list[Find] = []
    for frame in frames:
        finds += _as_it_lies(frame, finder) + finder.whole_plate(frame)
        late += _search_until_clean(frame, finds, finder, request.style)
    places = request.areas(size) + list(_places(finds, whole, request.keep))
    places += [replace(_cover(find), kind=Kind.SAME_PLATE, doubt=Doubt(find.box, STILL_FOUND)) for find in late]
    return Plan(size, places, with_faces=bool(request.faces))


def patches_for(frame: Pixels, places: list[Place], style: Style) -> list[Patch]:
    size = _size_of(frame)
    return Painter([place for place in places if place.covered], size, style).patches(lambda: frame, size)


def _as_it_lies(frame: Pixels, finder: Finder) -> list[Find]:
    """A photo that gives no text may lie on its side or its head, and covers on false finds could hide that."""
    finds = finder.search(frame)
    for turn in () if any(find.text for find in finds) else TURNS[1:]:
        if any(find.text for find in finder.search(frame, turn, thorough=False)):
            sure = [find for find in finds if find.confidence >= LIKELY and find.kind is not Kind.VEHICLE]
            return sure + finder.search(frame, turn)
    return finds


def _search_until_clean(frame: Pixels, finds: list[Find], finder: Finder, style: Style) -> list[Find]:
    """Add to `finds` what the painted photo still shows, turned any way. Gives the last leaks if they never end."""
    whole = frame_of(frame)
    for _ in range(MOST_ROUNDS):
        patches = patches_for(frame, [_cover(find) for find in finds if _covered(find, whole)], style)
        result, outlines = painted(frame, patches) if patches else frame, [patch.outline for patch in patches]
        leaks = [leak for turn in TURNS for leak in finder.leaks(result, outlines, turn)]
        finds += leaks
        if not leaks:
            break
    return [find for find in leaks if find.kind is Kind.PLATE]


def _covered(find: Find, whole: Box) -> bool:
    share = find.box.clipped(whole).area / whole.area
    return find.kind is not Kind.VEHICLE and worth_covering(find.confidence, share)


def _cover(find: Find) -> Place:
    return Place.in_photo(find.kind, padded(find.quad) if find.kind is Kind.PLATE else find.quad)


def _places(finds: list[Find], whole: Box, keep: frozenset[str]) -> Iterator[Place]:
    for face in distinct((find for find in finds if find.kind is Kind.FACE), 0.5):
        yield replace(_cover(face), covered=_covered(face, whole))
    plates = [f for f in finds if f.kind is Kind.PLATE and (f.confidence >= WORTH_SHOWING or _covered(f, whole))]
    better: list[Place] = []
    for find in sorted(plates, key=lambda find: (find.confidence, bool(find.text), find.box.area), reverse=True):
        place = _judged(find, whole, keep)
        hidden = share_under(find.quad, [each.quads[0] for each in better])
        if hidden < 0.95:
            # The two halves of a plate on a panorama's seam have their centres on either side of one edge.
            again = place.covered and (hidden > 0.5 or not 0 <= find.box.centre[0] < whole.width)
            yield replace(place, kind=Kind.SAME_PLATE, doubt=None) if again else place
            better += [place] if place.covered or place.kind is Kind.KEPT_PLATE else []
    for vehicle in distinct((find for find in finds if find.kind is Kind.VEHICLE), 0.3):
        if not any(place.reach.share_in(vehicle.box) > 0.5 for place in better if place.kind in FOUND_PLATES):
            yield Place.in_photo(Kind.VEHICLE, vehicle.quad, False, Doubt(vehicle.box, BARE_VEHICLE))


def _judged(find: Find, whole: Box, keep: frozenset[str]) -> Place:
    place, covered = _cover(find), _covered(find, whole)
    if find.text in keep:
        return replace(place, kind=Kind.KEPT_PLATE, covered=False)
    if find.confidence >= LIKELY:
        return place
    legible = lengths(find.quad).max() >= LEGIBLE_WIDTH
    doubt = Doubt(find.box.clipped(whole), WEAK_DETECTION if covered else LEFT_OPEN) if legible else None
    return replace(place, kind=Kind.POSSIBLE_PLATE, covered=covered, doubt=doubt)


def _size_of(frame: Pixels) -> Size:
    return frame.shape[1], frame.shape[0]
