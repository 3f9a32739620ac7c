"""The routes for cameras: setting them up, their view and their areas."""

import base64
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response

from platewise.media.previews import preview
from platewise.passes.areas import Area
from platewise.service.camera import Camera
from platewise.service.configuration import ONLY_IN_FILE, Saved, camera_from
from platewise.service.http.camera_forms import Changes, Shown, Tested, revision_of, shown
from platewise.service.service import Service
from platewise.service.settings import Areas
from platewise.service.snapshots import Snapshots
from platewise.service.sources import first_frame, open_camera
from platewise.service.trial import TrialCamera

Revision = Annotated[
    str | None, Query(description="Refuse with 409 if the areas are no longer those of this revision.")
]


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1/cameras", tags=["cameras"])

    def named(name: str) -> Camera:
        if not (camera := service.cameras.get(name)):
            raise HTTPException(404, "there is no such camera")
        return camera

    Named = Annotated[Camera, Depends(named)]

    def show(name: str) -> Shown:
        return shown(named(name), service.configuration)

    def check_free(name: str) -> None:
        if name in service.cameras:
            raise HTTPException(409, f"name: there is already a camera called {name}")

    def check_ours(camera: Camera, keys: set[str]) -> None:
        if camera.trial:
            raise HTTPException(409, "a video that is being tried has no settings")
        if fixed := sorted(keys & set(show(camera.name).fixed)):
            raise HTTPException(409, f"{fixed[0]}: {ONLY_IN_FILE}")

    def check_unused(camera: Camera) -> None:
        """The service would not start again."""
        named_by = [each.cameras for each in service.known.from_files]
        if any(camera.name in each for each in named_by + [h.cameras for h in service.configuration.file.webhooks]):
            raise HTTPException(409, "the settings file or its CSV file names this camera: take it out there first")

    @router.get("")
    def list_cameras() -> list[Shown]:
        """Each camera's state, its areas, and what the plates that it has lately seen say about its set-up."""
        return [shown(camera, service.configuration) for camera in service.cameras.values()]

    @router.post("", status_code=201)
    def add_camera(camera: Changes) -> Shown:
        """It needs a `name` and a `url`, and starts at once."""
        if not (name := camera.name) or not camera.url:
            raise HTTPException(400, "a camera needs a name and a url")
        with service.changing:
            check_free(name)
            service.change(lambda saved: saved["cameras"].update({name: camera.laid_over({})}))
            return show(name)

    @router.post("/test")
    def test_camera(camera: Changes) -> Tested:
        """Fetch one picture, and keep nothing. With a `name`, what is left out is taken from that camera."""
        fields = camera.laid_over(service.configuration.saved["cameras"].get(camera.name or "", {}))
        if in_file := service.configuration.in_file.get(camera.name or ""):
            turning = camera.model_dump(include={"turn", "mirror"}, exclude_unset=True)
            given = named(in_file.name).given.model_copy(update=turning)
        elif "url" in fields:
            given = camera_from(fields, "test", service.configuration.certificates)
        else:
            raise HTTPException(400, "url: give the camera's address")
        frame = first_frame(source := open_camera(given))
        picture = base64.b64encode(preview(frame.pixels)).decode()
        return Tested(size=frame.size, snapshots=isinstance(source, Snapshots), picture=picture)

    @router.patch("/{name}")
    def change_camera(name: str, changes: Changes) -> Shown:
        """A new name also goes to its passes, its areas, and the known plates and webhooks that are limited to it."""
        new = changes.name or name

        def edit(saved: Saved) -> None:
            saved["cameras"][new] = changes.laid_over(saved["cameras"].pop(name, {}))
            for hook in saved["webhooks"].values():
                hook["cameras"] = [new if each == name else each for each in hook["cameras"]]

        with service.changing:
            check_ours(camera := named(name), changes.model_fields_set - ({"name"} if new == name else set()))
            if new != name:
                check_free(new)
                check_unused(camera)
            service.change(edit, (name, new) if new != name else None)
            return show(new)

    @router.delete("/{name}", status_code=204)
    def remove_camera(name: str) -> None:
        """With its areas. Its passes stay in the history."""
        with service.changing:
            check_ours(camera := named(name), {"name"})
            check_unused(camera)
            if any(name in hook.cameras for hook in service.settings.webhooks):
                raise HTTPException(409, "a relay or webhook is set up for this camera: remove that first")
            service.change(lambda saved: saved["cameras"].pop(name))
            service.store.set_areas(name, None)

    @router.post("/{name}/play", status_code=204)
    def play_again(camera: Named) -> None:
        """For the video of `serve --video`."""
        if not isinstance(camera, TrialCamera):
            raise HTTPException(409, "this camera is not a video file")
        camera.play()

    @router.get("/{name}/frame.jpg", response_class=Response)
    def latest_frame(camera: Named) -> Response:
        if not camera.online:
            raise HTTPException(503, "no frames are arriving")
        return Response(camera.picture(), media_type="image/jpeg")

    def use(name: str, areas: Areas | None, revision: str | None) -> Shown:
        with service.changing:
            camera = named(name)
            if revision not in (None, revision_of(camera)):
                raise HTTPException(409, "the areas have been changed from somewhere else meanwhile")
            for area in (area for _, given in areas or () for area in given):
                if camera.latest:
                    Area.parse(area).outline(camera.latest.size)
            service.store.set_areas(name, areas)
            camera.use(areas)
            return show(name)

    @router.put("/{name}/areas")
    def set_areas(name: str, areas: Areas, revision: Revision = None) -> Shown:
        """These take the place of the settings file's areas, at once and after a restart."""
        return use(name, areas, revision)

    @router.delete("/{name}/areas")
    def reset_areas(name: str, revision: Revision = None) -> Shown:
        """Go back to the settings file's areas."""
        return use(name, None, revision)

    return router
