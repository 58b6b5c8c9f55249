"""The command that serves an index over HTTP."""

import click

from askalike.cli import flags


@click.command()
@flags.index
def serve(folder: str) -> None:
    """Serve the HTTP API and the web page."""
    raise click.UsageError("Not built yet.")
