"""The parts of the service, put together."""

import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from threading import Event, RLock, Thread
from typing import Self

from platewise.errors import UsageError
from platewise.service.alarms import Alarms
from platewise.service.camera import Camera
from platewise.service.configuration import Configuration, Saved
from platewise.service.database import RESTORE, StoreError
from platewise.service.folder import DataFolder
from platewise.service.history import DAY_S
from platewise.service.known_list import KnownList
from platewise.service.lookout import Lookout
from platewise.service.recorder import Recorder
from platewise.service.settings import Settings
from platewise.service.store import Store
from platewise.service.trial import TRIAL, TrialCamera
from platewise.service.wiring import Wiring
from platewise.vision.recognizer import Recognizer

HOUSEKEEPING_S = 1.0
UNSENT_ALERT_DAYS, SENT_ALERT_DAYS = 7, 60
"""A sent one is remembered for longer than any stay can be an overstay."""


class Service:
    """Use it in a `with` block: cameras and outputs run inside it. `video` is a file to try as a camera."""

    def __init__(self, settings: Settings, folder: DataFolder, threads: int, video: Path | None = None) -> None:
        folder.hold()
        self.alarms, self.folder = Alarms(), folder
        self.recognizer = Recognizer(threads=threads, region=settings.region, models=settings.models)
        self.token = settings.http.token.get_secret_value() if settings.http.token else folder.token()
        self.store = Store(folder.history)
        self.configuration = Configuration(settings, self.store.saved(), folder.path / "certificates")
        self.wiring = Wiring(self.configuration, folder.path, self.store, self.alarms)
        self.recorder = Recorder(self.store, settings.gate, self.wiring.outputs, self.alarms)
        self.known = KnownList(lambda: self.settings, self.store, self.recorder)
        self.cameras: dict[str, Camera] = {}
        """It is replaced and never changed, so any thread may read it."""
        if video:
            if any(camera.name == TRIAL for camera in self.settings.cameras):
                raise UsageError(f"a video is shown as the camera {TRIAL!r}: rename the one that has this name")
            self.cameras[TRIAL] = TrialCamera(video, self.recognizer, self.recorder, self.alarms)
            self.cameras[TRIAL].use(self.store.areas(TRIAL))
        self.changing, self._stop = RLock(), Event()
        self._threads = [Thread(target=job, daemon=True) for job in (self._keep_house, self._keep_history)]

    @property
    def settings(self) -> Settings:
        return self.configuration.settings

    @property
    def has_car_park(self) -> bool:
        return any(camera.entry or camera.exit for camera in self.settings.cameras)

    def __enter__(self) -> Self:
        self._keep_token()
        self.wiring.start()
        for camera in self.cameras.values():
            camera.start()
        self._apply()
        for thread in (*self._threads, Thread(target=self._tidy, name="history-check", daemon=True)):
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for camera in self.cameras.values():
            camera.stop()
        for camera in self.cameras.values():
            camera.join()
        for thread in self._threads:
            thread.join()
        self.recorder.flush()
        self.wiring.stop()
        self.store.close()
        self.folder.release()

    def change(self, edit: Callable[[Saved], object], renamed: tuple[str, str] | None = None) -> None:
        """Let `edit` change a copy of what was set on the page. If that is sound, keep it and put it to work."""
        with self.changing:
            edit(saved := deepcopy(self.configuration.saved))
            configuration = Configuration(self.configuration.file, saved, self.configuration.certificates)
            wiring = Wiring(configuration, self.folder.path, self.store, self.alarms, self.wiring)
            try:
                if renamed:
                    # Its last passes must be in the history, to be renamed with the rest.
                    self._retire(renamed[0])
                    self.recorder.flush()
                self.store.save(saved, renamed)
                before, self.configuration, self.wiring = self.wiring, configuration, wiring
                self.recorder.outputs = wiring.outputs
                wiring.start(after=before)
                if renamed:
                    self.recorder.rename(*renamed)
                    self.known.reload()
            finally:
                self._apply()

    def _retire(self, name: str) -> None:
        camera = self.cameras[name]
        self.cameras = {key: each for key, each in self.cameras.items() if each is not camera}
        camera.retire()

    def _apply(self) -> None:
        """Bring the cameras and the limits into line with the settings."""
        settings, pictures = self.settings, self.store.pictures
        pictures.most_days, pictures.most_bytes = settings.picture_days, settings.picture_gigabytes * 1e9
        self.recorder.receivers = list(self.wiring.receivers.values())
        wanted = {given.name: given for given in settings.cameras}
        for name, camera in self.cameras.items():
            if not camera.trial and not (name in wanted and camera.opens_as(wanted[name])):
                self._retire(name)
        cameras = {}
        for name, given in wanted.items():
            if not (running := self.cameras.get(name)):
                cameras[name] = Camera(given, self.recognizer, self.recorder, self.alarms)
                cameras[name].use(self.store.areas(name))
                cameras[name].start()
                continue
            if running.given != given:
                running.given = given
                running.use(running.drawn)
            cameras[name] = running
        self.cameras = cameras | self.cameras

    def _keep_token(self) -> None:
        try:
            if not self.settings.http.token:
                self.folder.keep_token(self.token)
            self.alarms.clear("token")
        except OSError as error:
            self.alarms.raise_("token", f"it cannot be saved ({error.strerror}); it works until the service stops")

    def _keep_house(self) -> None:
        lookout = Lookout(self.store, self.recorder)
        while not self._stop.wait(HOUSEKEEPING_S):
            if damage := self.store.damage:
                self.alarms.raise_("history file", f"it is damaged ({damage}): stop the service, and {RESTORE}")
            cameras, now = [camera for camera in self.cameras.values() if not camera.trial], time.time()
            for camera in cameras:
                camera.check()
            lookout.watch_cameras(cameras, now)
            try:
                with suppress(StoreError):
                    self.known.follow_csv()
                self.alarms.clear("known plates")
            except UsageError as error:
                self.alarms.raise_("known plates", f"{error}; the last good list stays in use")
            with suppress(StoreError):
                counts = lookout.watch_car_park(self.settings.car_park, now) if self.has_car_park else None
                if mqtt := self.wiring.mqtt:
                    mqtt.show([each.name for each in self.settings.cameras], counts.model_dump() if counts else None)

    def _keep_history(self) -> None:
        """The writing that nobody asked for happens here, where waiting harms nothing."""
        expired = 0
        while not self._stop.is_set():
            self.recorder.backlog.wait(0.02 if expired else HOUSEKEEPING_S)
            self.recorder.flush()
            if "token" in self.alarms.current:
                self._keep_token()
            expired = 0
            with suppress(StoreError, OSError):
                self.store.pictures.expire(time.time())
                if days := self.settings.keep_days:
                    expired = self.store.expire(time.time() - days * DAY_S)

    def _tidy(self) -> None:
        with suppress(StoreError, OSError):
            self.store.pictures.survey(self.store.among_passes)
        while not self._stop.is_set():
            self.store.check()
            with suppress(StoreError):
                self.store.expire_alerts(*(time.time() - days * DAY_S for days in (UNSENT_ALERT_DAYS, SENT_ALERT_DAYS)))
            self._stop.wait(DAY_S)
