"""Prometheus metrics. No label ever holds a plate."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from platewise.results import Result
from platewise.service.service import Service


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service, self.registry = service, CollectorRegistry()
        self.statuses: Counter[int] = Counter()
        self.images = 0
        self._seconds = Histogram(
            "platewise_read_seconds", "Time to read an uploaded image, once decoded.", registry=self.registry,
            buckets=(0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1),
        )  # fmt: skip
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def read(self, result: Result) -> None:
        self.images += 1
        self._seconds.observe(result.elapsed_ms / 1000)

    def collect(self) -> Iterator[Metric]:
        replies = CounterMetricFamily("platewise_http_replies", "HTTP replies.", labels=["status"])
        for status, count in self.statuses.copy().items():
            replies.add_metric([str(status)], count)
        online = GaugeMetricFamily("platewise_camera_online", "Whether frames are arriving.", labels=["camera"])
        frames = CounterMetricFamily("platewise_camera_frames", "Frames taken from a camera.", labels=["camera"])
        passes = CounterMetricFamily("platewise_passes", "Passes that have ended.", labels=["camera", "outcome"])
        for name, camera in self._service.cameras.items():
            online.add_metric([name], camera.online)
            frames.add_metric([name], camera.frames)
            for outcome, count in camera.outcomes.copy().items():
                passes.add_metric([name, outcome], count)
        yield from (replies, online, frames, passes)
        yield GaugeMetricFamily("platewise_alarms", "Alarms that are raised.", len(self._service.alarms.current))
