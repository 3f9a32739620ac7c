import functools
import os
import subprocess
import sys

import cameras
import clips
import pytest
from hypothesis import settings

import platewise
from platewise.media.images import save
from platewise.synthetic.scenes import street_with_car

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
# Torch's threads spin while they wait for each other, which is ruinous when another test has one of the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything installed, so a skip there is a test that silently stopped running."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """For tests of `find`, which keeps its index in the user's cache folder."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


@pytest.fixture(scope="session")
def recognizer():
    return platewise.Recognizer()


@pytest.fixture(scope="session")
def scene():
    """A rendered photo of a car whose plate is KT58WXB, and that plate's box."""
    pixels, box = street_with_car("KT58 WXB")
    pixels.flags.writeable = False
    return pixels, box


@pytest.fixture
def photo(scene, tmp_path):
    save(scene[0], tmp_path / "car.jpg")
    return tmp_path / "car.jpg"


@pytest.fixture
def cli(tmp_path):
    """Run the real command in the test's folder, and check its exit status."""

    def run(*arguments, status=0, stdin=b""):
        command = [sys.executable, "-m", "platewise", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=tmp_path, timeout=300)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """Give a kind of clip, with a seed that nothing was tuned on: its script, its file and its true boxes."""
    folder = tmp_path_factory.mktemp("clips")

    @functools.cache
    def render(kind):
        clip, file = clips.clip(kind, clips.TEST_SEEDS[0]), folder / f"{kind}.mp4"
        return clip, file, clip.write(file)

    return render


@pytest.fixture
def rtsp(tmp_path):
    if not cameras.MEDIAMTX:
        pytest.skip("needs mediamtx on PATH")
    server = cameras.RtspServer(tmp_path)
    yield server
    server.close()
