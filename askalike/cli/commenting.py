"""The commands of the bot: answering a new issue, previewing that, and its record."""

import tempfile
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import click

import askalike
from askalike.cli import flags
from askalike.cli.terminal import say, say_json


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--event", metavar="FILE", help="GitHub's or Gitea's `issues` payload, as JSON.")
@click.option(
    "--last",
    type=click.IntRange(1),
    metavar="N",
    help="With --dry-run, show what it would have said on each of the latest N questions.",
)
@click.option("--index", "folder", metavar="DIR", help="The index's folder.")
@flags.commenting
@click.option("--dry-run", is_flag=True, help="Print the comment, and post nothing.")
@flags.encoder
@flags.language
@flags.as_json
def comment(
    urls: tuple[str, ...],
    event: str | None,
    last: int | None,
    folder: str | None,
    dry_run: bool,
    encoder: str | None,
    language: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Comment on a new issue, if it is likely a duplicate of an older one.

    A rerun or an edit updates that comment. Nothing is ever closed. The token comes from the
    environment, as for `askalike sync`.

    \b
    To see what it would have said, with no index:
      askalike comment https://github.com/OWNER/NAME --last 100 --dry-run
    Add --index to keep the index that this builds.
    """
    if folder and "://" in folder:
        urls, folder = (*urls, folder), None
    if (event is None) == (last is None):
        raise click.UsageError("Give either --event FILE, or --last N with --dry-run.")
    if last and not dry_run:
        raise click.UsageError("--last only previews, and needs --dry-run.")
    if not folder and (event or not urls):
        raise click.UsageError("Give --index DIR" + ("." if event else ", or a site's URL."))
    if event and urls:
        raise click.UsageError("A URL is only for --last. Run `askalike sync` on it first.")
    building = flags.given(encoder=encoder, language=language)
    flags.refuse({} if urls else building, tuple(building), "needs a site's URL")
    if last:
        found = _preview(urls, folder, last, building, options)
        say_json(found.to_dict()) if as_json else say(*found.to_markdown().split("\n"))
        return
    with askalike.Index.open(folder or "") as index:
        made = index.comment(event or "", dry_run=dry_run, **options)
    if as_json:
        say_json({"comment": made.text or None, "action": made.action, "reason": made.reason})
        return
    if made.text:
        say(made.text)
    if not (dry_run and made.text):
        click.echo(made.describe(), err=True)


def _preview(
    urls: tuple[str, ...],
    folder: str | None,
    last: int,
    building: dict[str, Any],
    options: dict[str, Any],
) -> "askalike.Preview":
    askalike.CommentOptions(**options)  # So that a bad template fails before a long sync.
    with tempfile.TemporaryDirectory(prefix="askalike-") as scratch:
        path = Path(folder) if folder else Path(scratch, "index")
        if urls:
            askalike.sync(urls, path, edit_comments=False, progress=True, **building)
        with askalike.Index.open(path, progress=True) as index:
            return index.preview(last, **options)


@click.command()
@flags.index
@flags.as_json
def stats(folder: str, as_json: bool) -> None:
    """Count the bot's comments and what became of them, by month. Run `sync` first.

    The table is Markdown. Missed are the duplicates that got no comment, or a wrong one.
    """
    with askalike.Index.open(folder) as index:
        record = index.stats()
    if as_json:
        say_json(record.to_dict())
        return
    if record.months:
        names = [field.name.title() for field in fields(record.total)]
        say(f"| Month   | {' | '.join(names)} |")
        say(f"|---------|{'|'.join('-' * (len(name) + 1) + ':' for name in names)}|")
        for month, counts in [*record.months.items(), ("Total", record.total)]:
            cells = (f"{n:>{len(name)},}" for name, n in zip(names, astuple(counts), strict=True))
            say(f"| {month:7} | {' | '.join(cells)} |")
    else:
        say("The bot has posted no comments yet.")
    for note in record.notes:
        click.echo(note, err=True)
