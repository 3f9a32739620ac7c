"""The routes for passes."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import AfterValidator, BaseModel, Field

from platewise.patterns import is_pattern
from platewise.results import COLOURS
from platewise.service import exports
from platewise.service.http import replies
from platewise.service.known import check_plate
from platewise.service.records import Record
from platewise.service.service import Service
from platewise.service.settings import Outcome, Section
from platewise.text import as_printed, comparable, plain


class Filters(Section):
    """A filter that is not known is refused: passed over, it would give more than was asked for."""

    plate: Annotated[str, Field(max_length=40, description="Any part of the text, or a pattern with ? and *.")] = ""
    text: Annotated[str, Field(max_length=40, description="The whole text.")] = ""
    name: Annotated[str, Field(max_length=200, description="Any part of the name.")] = ""
    camera: str = ""
    outcome: Outcome | Literal["held"] | None = None
    vehicle: replies.Kind | None = None
    colour: Annotated[str, Field(description=", ".join(COLOURS))] = ""
    corrected: Annotated[bool, Field(description="Only passes whose text a user has corrected.")] = False
    since: Annotated[datetime | None, Field(description="ISO 8601 (local, if it has no zone) or Unix time.")] = None
    until: datetime | None = None

    def for_store(self) -> dict[str, Any]:
        if self.plate.strip() and not is_pattern(self.plate):
            raise HTTPException(400, "plate: it must hold a letter, a digit, ? or *")
        if self.text.strip() and not plain(self.text):
            raise HTTPException(400, "text: it must hold a letter or a digit")
        if self.colour not in ("", *COLOURS):
            raise HTTPException(400, f"colour: it must be one of {', '.join(COLOURS)}")
        try:
            return {name: value.timestamp() if isinstance(value, datetime) else value for name, value in self}
        except (ValueError, OverflowError):
            raise HTTPException(400, "the first or the last day is out of range") from None


class Search(Filters):
    limit: Annotated[int, Field(ge=1, le=1000)] = 50
    after: Annotated[str, Field(description="The id of the last pass on the page before.")] = ""


class Correction(Section):
    text: Annotated[str, Field(max_length=100, description="As a person types it."), AfterValidator(check_plate)]


class Erasure(Section):
    near: Annotated[bool, Field(description="Also erase the passes that read one character from it.")] = False


class Erased(BaseModel):
    erased: int


def _jpeg(content: bytes | None) -> Response:
    if not content:
        raise HTTPException(404, "no such picture is kept")
    return Response(content, media_type="image/jpeg")


def routes(service: Service) -> APIRouter:
    router, store = APIRouter(prefix="/v1", tags=["passes"]), service.store

    def found(pass_id: str) -> Record:
        if not (record := store.record(pass_id)):
            raise HTTPException(404, "there is no such pass")
        return record

    Found = Annotated[Record, Depends(found)]

    def shown(record: Record) -> Record:
        entries = service.recorder.known.exact(comparable(record.get("known_plate") or ""))
        known_printed = as_printed(entries[0].printed) if entries else record.get("known_plate")
        return record | {"known_printed": known_printed, "picture": store.pictures.has(record["id"])}

    @router.get("/passes", response_model=list[replies.Pass])
    def search_passes(search: Annotated[Search, Query()]) -> JSONResponse:
        """Newest first."""
        return JSONResponse(list(map(shown, store.search(**search.for_store()))))

    @router.get("/passes/count")
    def count_passes(filters: Annotated[Filters, Query()]) -> replies.Count:
        return replies.Count(count=store.count(**filters.for_store()))

    @router.get("/passes.csv", response_class=StreamingResponse)
    def export_passes(filters: Annotated[Filters, Query()]) -> StreamingResponse:
        return replies.download("passes.csv", "text/csv", exports.passes_csv(store, filters.for_store()))

    @router.get("/labels.zip", response_class=StreamingResponse)
    def export_labels(filters: Annotated[Filters, Query()]) -> StreamingResponse:
        """The corrected passes, as pictures and labels for `platewise train tune`."""
        return replies.download("labels.zip", "application/zip", exports.labels_zip(store, filters.for_store()))

    @router.get("/passes/{pass_id}", response_model=replies.Pass)
    def one_pass(record: Found) -> JSONResponse:
        return JSONResponse(shown(record))

    @router.get("/passes/{pass_id}/crop.jpg", response_class=Response)
    def crop_of_pass(record: Found) -> Response:
        return _jpeg(store.crop(record["id"]))

    @router.get("/passes/{pass_id}/frame.jpg", response_class=Response)
    def frame_of_pass(record: Found) -> Response:
        """The whole vehicle, in the frame that the pass's boxes are of."""
        return _jpeg(store.pictures.read(record["id"]))

    @router.get("/passes/{pass_id}/thumbnail.jpg", response_class=Response)
    def thumbnail_of_pass(record: Found) -> Response:
        return _jpeg(store.pictures.read(record["id"], thumbnail=True))

    @router.put("/passes/{pass_id}/text", response_model=replies.Pass)
    def correct_pass(record: Found, correction: Correction) -> JSONResponse:
        """The first read is kept. Nothing is sent, and no gate opens."""
        text, printed = plain(correction.text), as_printed(correction.text)
        entry = next(iter(service.recorder.known.printed_so(text, printed)), None)
        known = {"name": entry.name if entry else None, "known_plate": entry.plate if entry else None}
        store.correct(record, {"text": text, "printed": printed, **known})
        return one_pass(found(record["id"]))

    @router.delete("/passes/{pass_id}/text", response_model=replies.Pass)
    def undo_correction(record: Found) -> JSONResponse:
        """Go back to the first read."""
        store.correct(record, None)
        return one_pass(found(record["id"]))

    @router.delete("/passes/{pass_id}", status_code=204)
    def delete_pass(record: Found) -> None:
        """With its pictures, and whatever of it waits to be sent."""
        service.recorder.delete(record["id"])

    @router.delete("/plates/{plate}/history")
    def erase_history(plate: str, erasure: Annotated[Erasure, Query()]) -> Erased:
        """Erase every pass of one plate. Its entries among the known plates stay."""
        if not plain(plate):
            raise HTTPException(400, "give the plate's whole text")
        return Erased(erased=service.recorder.erase(plain(plate), erasure.near))

    return router
