"""The command line. Each command calls the Python API, which loads only when one runs."""

from typing import Any

import click

from askalike.cli import (
    agents,
    commenting,
    flags,
    indexing,
    learning,
    querying,
    serving,
    syncing,
    upkeep,
)
from askalike.cli.terminal import printable
from indexer.errors import AskalikeError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AskalikeError as error:
            raise click.ClickException(printable(str(error))) from error
        except Exception as error:
            # Ctrl-C while a compiled library loads comes out as that library's ImportError.
            if isinstance(error.__cause__, KeyboardInterrupt):
                raise click.Abort from error
            raise

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            flags.refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="askalike")
def main() -> None:
    """Has this been asked before? Index a forum, query it, and evaluate rerankers on it."""


for _command in (
    indexing.index,
    syncing.sync,
    commenting.comment,
    commenting.stats,
    querying.query,
    learning.evaluate,
    learning.train,
    querying.duplicates,
    upkeep.reviews,
    serving.serve,
    agents.mcp,
    indexing.add,
    upkeep.remove,
    upkeep.unlink,
    indexing.rebuild,
    upkeep.export,
    upkeep.info,
    upkeep.check,
    learning.models,
    learning.score,
    learning.compare,
):
    main.add_command(_command)
