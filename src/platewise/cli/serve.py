"""`platewise serve`"""

import os
import signal
from contextlib import suppress
from pathlib import Path

import click

from platewise.cli import options
from platewise.cli.terminal import say
from platewise.errors import require_extra

MODULES = (
    "av",
    "dateutil",
    "fastapi",
    "uvicorn",
    "python_multipart",
    "paho",
    "httpx",
    "prometheus_client",
    "charset_normalizer",
)


@click.command()
@click.option("--config", type=options.FILE, help="A TOML file of cameras, known plates and outputs.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="8080 unless the settings give one.")
@click.option("--data", type=options.FOLDER, metavar="DIR", help="Where the history and the token are kept.")
def serve(config: Path | None, port: int | None, data: Path | None) -> None:
    """Run the HTTP API and the page, and watch the configured cameras."""
    require_extra("serve", "the service", *MODULES)
    from platewise.service.http.app import listen, server_for
    from platewise.service.service import Service
    from platewise.service.settings import Settings, read_settings

    settings = read_settings(config) if config else Settings()
    data = data or settings.data or Path(click.get_app_dir("platewise"))
    http = settings.http
    # The history and the token are for this user alone.
    os.umask(0o077)
    # Before any camera starts, so that a second copy stops here and opens no gate.
    listener = listen(http, http.port if port is None else port)
    service = Service(settings, data, settings.threads or options.CORES)
    server = server_for(service)
    # uvicorn raises the signal again once it has stopped, which would skip the ending of open passes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with service, suppress(KeyboardInterrupt):
        host = f"[{http.address}]" if ":" in http.address else http.address
        say(f"Serving on {'https' if http.certificate else 'http'}://{host}:{listener.getsockname()[1]}")
        say(f"Data is in {data}" + ("" if http.token else f"; other machines need the token in {service.token_file}"))
        server.run([listener])
