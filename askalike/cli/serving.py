"""The command that serves an index over HTTP."""

import os
from typing import Any

import click

import askalike
from askalike.cli import flags
from askalike.cli.terminal import counted, printable
from askalike.server.settings import ServeSettings


@click.command()
@flags.index
@click.option(
    "--host", default=ServeSettings.host, show_default=True, help="0.0.0.0 opens it to all."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=ServeSettings.port,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--cors-origin",
    "cors_origins",
    multiple=True,
    metavar="URL",
    help="A site whose pages may call the API. Repeatable.",
)
@click.option(
    "--allowed-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="A name that a proxy passes on in the Host header. Repeatable.",
)
@click.option(
    "--processes",
    type=click.IntRange(1, 64),
    default=ServeSettings.processes,
    show_default=True,
    help="Processes that search. Give one for each core.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    default=ServeSettings.workers,
    show_default=True,
    help="Searches taken on at once, for each process.",
)
@click.option(
    "--queue",
    type=click.IntRange(0, 1000),
    default=ServeSettings.queue,
    show_default=True,
    help="Searches that may wait. More get a 429.",
)
@click.option("--access-log", is_flag=True, help="Print a line for each request.")
@click.option(
    "--comment",
    is_flag=True,
    help="Comment on a webhook's new question, if it is likely a duplicate.",
)
@flags.label
@flags.false_alarms
def serve(folder: str, **chosen: Any) -> None:
    """Serve the HTTP API and the web page.

    Writes are off unless the environment variable ASKALIKE_TOKEN holds a token for them.
    With ASKALIKE_READ_TOKEN set, reading needs a token too. With ASKALIKE_WEBHOOK_SECRET set,
    POST /webhook takes deliveries from the site that `askalike sync` follows.
    """
    secrets: dict[str, Any] = {
        name: os.environ.get(f"ASKALIKE_{name.upper()}", "").strip()
        for name in ("token", "read_token", "webhook_secret")
    }
    settings = ServeSettings(**secrets | chosen)
    writes = "Writes need the token." if settings.token else "Set ASKALIKE_TOKEN to allow writes."
    writes += " Reading needs a token." if settings.read_token else ""
    writes += " Webhooks go to /webhook." if settings.webhook_secret else ""
    with askalike.Index.open(folder) as index:
        from askalike.server import running

        questions = counted(index.info()["questions"], "question")

        def announce(url: str) -> None:
            click.echo(printable(f"Serving {questions} at {url}\n{writes}"), err=True)

        running.serve(index, settings, announce)
