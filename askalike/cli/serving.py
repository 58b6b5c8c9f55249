"""The command that serves an index over HTTP."""

import os
from collections.abc import Iterator
from typing import Any

import click

import askalike
from askalike.cli import flags
from askalike.cli.terminal import counted, printable
from askalike.server.settings import ServeSettings


@click.command()
@flags.index
@click.option(
    "--host", default=ServeSettings.host, show_default=True, help="0.0.0.0 is every address."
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
@click.option("--public", is_flag=True, help="Let anybody who reaches the server read.")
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
    help="Searches that may wait, for each process. More get a 429.",
)
@click.option("--access-log", is_flag=True, help="Print a line for each request.")
@click.option(
    "--comment",
    is_flag=True,
    help="Comment on a webhook's new question, if it is likely a duplicate.",
)
@flags.commenting
@click.option(
    "--daily-limit",
    type=click.IntRange(0, 10**9),
    default=ServeSettings.daily_limit,
    show_default=True,
    help="The most requests a day that --confirm may send.",
)
def serve(folder: str, **chosen: Any) -> None:
    """Serve the HTTP API and the web pages.

    Writes need the token in the environment variable ASKALIKE_TOKEN. Reading needs that or
    ASKALIKE_READ_TOKEN, if the index comes from a private site or other machines can reach the
    server. With ASKALIKE_WEBHOOK_SECRET set, POST /webhook takes deliveries from the sites that
    `askalike sync` follows.
    """
    secrets: dict[str, Any] = {
        name: os.environ.get(f"ASKALIKE_{name.upper()}", "").strip()
        for name in ("token", "read_token", "webhook_secret")
    }
    settings = ServeSettings(**secrets | chosen)
    with askalike.Index.open(folder) as index:
        from askalike.server import running

        questions = counted(index.info()["questions"], "question")

        def announce(url: str) -> None:
            lines = f"Serving {questions} at {url}", *_access(settings, index)
            click.echo(printable("\n".join(lines)), err=True)

        running.serve(index, settings, announce)


def _access(settings: ServeSettings, index: "askalike.Index") -> Iterator[str]:
    """Who may read and write, in sentences."""
    if not (reason := settings.why_reads_need_a_token(index)):
        yield f"Anybody {'who reaches it' if settings.public else 'on this machine'} may read."
    elif settings.read_token:
        yield "Reading needs a token."
    else:
        state = "needs ASKALIKE_TOKEN" if settings.token else "is off"
        yield f"Reading {state}, since {reason}. Set ASKALIKE_READ_TOKEN, or pass --public."
    yield "Writes need the token." if settings.token else "Set ASKALIKE_TOKEN to allow writes."
    if settings.confirm:
        yield f"--confirm sends the language model up to {settings.daily_limit:,} requests a day."
    if settings.webhook_secret:
        yield "Webhooks go to /webhook."
