"""The outputs and the receivers of alerts that the settings ask for, kept in step as those change."""

from itertools import chain, count
from pathlib import Path

from platewise.errors import UsageError
from platewise.service.alarms import Alarms
from platewise.service.alerts import Receiver
from platewise.service.configuration import Configuration
from platewise.service.mqtt import Mqtt
from platewise.service.outputs import Output
from platewise.service.store import Store
from platewise.service.webhook import webhooks


class Wiring:
    """It takes over from the one `before` whatever has not changed. Making one starts nothing."""

    def __init__(
        self, configuration: Configuration, data: Path, store: Store, alarms: Alarms, before: "Wiring | None" = None
    ) -> None:
        settings = self._settings = configuration.settings
        self._alarms = alarms
        self.webhooks: dict[str, Output]
        self.mqtt: Mqtt | None
        # A webhook's queue and title depend on those before it, so they change together.
        if before and before._settings.webhooks == settings.webhooks:
            self.webhooks = before.webhooks
        else:
            self.webhooks = dict(zip(configuration.webhooks, webhooks(settings.webhooks, store, alarms), strict=True))
        if before and before._settings.mqtt == settings.mqtt:
            self.mqtt = before.mqtt
        else:
            names = [camera.name for camera in settings.cameras]
            self.mqtt = Mqtt(settings.mqtt, names, data, store, alarms) if settings.mqtt else None
        self.receivers: dict[str, Receiver] = {}
        for number, (key, given) in enumerate(configuration.alerts.items(), 1):
            kept = before.receivers.get(key) if before else None
            try:
                self.receivers[key] = kept if kept and kept.given == given else Receiver(given, store, alarms)
            except UsageError as error:
                raise UsageError(f"{'' if before else f'alerts[{number}].'}url: {error}") from None
        if len({receiver.key for receiver in self.receivers.values()}) < len(self.receivers):
            raise UsageError("url: two alerts have the same address")
        self._title_apart(list(before.receivers.values()) if before else [])

    def _title_apart(self, running: list[Receiver]) -> None:
        """An alarm goes by its title, so a phone that works would clear that of another with the same name."""
        taken = {each.title for each in self.receivers.values() if each in running}
        for new in (each for each in self.receivers.values() if each not in running):
            titles = chain([new.title], (f"{new.title} ({number})" for number in count(2)))
            new.title = next(title for title in titles if title not in taken)
            taken.add(new.title)

    @property
    def outputs(self) -> list[Output]:
        return [*self.webhooks.values(), *([self.mqtt] if self.mqtt else [])]

    @property
    def _parts(self) -> list[Output | Receiver]:
        return [*self.outputs, *self.receivers.values()]

    def start(self, after: "Wiring | None" = None) -> None:
        before = after._parts if after else []
        for part in before:
            if part not in self._parts:
                part.stop()
                self._alarms.clear(part.title)
        for part in self._parts:
            if part not in before:
                part.start()

    def stop(self) -> None:
        for part in self._parts:
            part.stop()
