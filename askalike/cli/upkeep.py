"""The commands that look after an index."""

import shlex
from typing import Any

import click

import askalike
from askalike.cli import flags
from askalike.cli.terminal import counted, one_line, say, say_json, say_table


@click.command()
@click.argument("ids", nargs=-1, metavar="ID...")
@flags.index
@click.option("--author", metavar="NAME", help="Instead, all questions and replies of this person.")
@click.option("--ignore-missing", is_flag=True, help="Pass over what the index lacks.")
def remove(ids: tuple[str, ...], folder: str, author: str | None, ignore_missing: bool) -> None:
    """Remove questions, and erase their words from every file. No sync brings them back."""
    if bool(ids) == (author is not None):
        raise click.UsageError("Give either the ids of questions or --author NAME.")
    with askalike.Index.open(folder) as index:
        removed = index.remove(ids, author=author, ignore_missing=ignore_missing)
    whose = "" if author is None else f", and every reply, by {author}"
    say(f"Removed {counted(removed, 'question')}{whose}.")


@click.command()
@click.argument("ids", nargs=2, metavar="ID ID")
@flags.index
def unlink(ids: tuple[str, str], folder: str) -> None:
    """Remove the link between two questions."""
    with askalike.Index.open(folder) as index:
        say("Removed the link." if index.unlink(*ids) else "{} and {} have no link.".format(*ids))


@click.command()
@flags.index
@click.option("--duplicate", nargs=2, metavar="ID ID", help="Review a pair as duplicates.")
@click.option("--not-duplicate", nargs=2, metavar="ID ID", help="Review a pair as different.")
@click.option("--withdraw", nargs=2, metavar="ID ID", help="Take back a pair's review.")
@flags.as_json
def reviews(folder: str, as_json: bool, **changes: tuple[str, str] | None) -> None:
    """List moderators' verdicts on pairs, the newest first, or change one."""
    asked = flags.given(**changes)
    if len(asked) + as_json > 1:
        raise click.UsageError("Give one of --duplicate, --not-duplicate, --withdraw and --json.")
    with askalike.Index.open(folder) as index:
        if pair := asked.get("withdraw"):
            withdrawn = index.withdraw(*pair)
            say("Withdrew the review." if withdrawn else "{} and {} have no review.".format(*pair))
        elif pair := asked.get("duplicate") or asked.get("not_duplicate"):
            index.review(*pair, duplicate="duplicate" in asked)
            say("Stored the review. The next `askalike train` learns from it.")
        elif as_json:
            keys = ("id", "related_id", "duplicate")
            say_json({"reviews": [{key: getattr(r, key) for key in keys} for r in index.reviews()]})
        else:
            _say_reviews(index)


@click.command()
@flags.index
@click.option("--out", required=True, metavar="FOLDER", help="Where to write the files.")
@click.option(
    "--replay", is_flag=True, help="Instead, the corpus, queries and gold of `evaluate`, as BEIR's."
)
@click.option(
    "--relevant",
    type=click.Choice(["duplicate", "linked"]),
    help="With --replay, as in `evaluate`.",
)
@flags.as_json
def export(folder: str, out: str, replay: bool, relevant: str | None, as_json: bool) -> None:
    """Write the questions, replies, links and reviews as plain files that `index` reads."""
    gold = flags.given(relevant=relevant)
    flags.refuse(gold, () if replay else ("relevant",), "needs --replay")
    with askalike.Index.open(folder, progress=True) as index:
        counts = index.export_replay(out, **gold) if replay else index.export(out)
        about = index.info()
    if as_json:
        say_json(counts)
        return
    encoder = about["encoder"]["name"] if about["encoder"] else "none"
    again = ["askalike", "index", out, "--language", about["language"], "--encoder", encoder]
    say(f"Wrote to {out}:")
    say(*(f"{count:>9,}  {name}" for name, count in counts.items()))
    if replay:
        say("To score your system's TREC run: askalike evaluate --index DIR --own-run FILE")
    else:
        say(f"To build from them: {shlex.join(again)} --index DIR")


@click.command()
@flags.index
@flags.as_json
def info(folder: str, as_json: bool) -> None:
    """Describe an index."""
    with askalike.Index.open(folder) as index:
        about = index.info()
    if as_json:
        say_json(about)
        return
    say_table(_rows(about).items())
    if about["rebuild_advised"]:
        say("", "The forum has changed a lot since it was built. Run `askalike rebuild`.")


@click.command()
@flags.index
@flags.as_json
def check(folder: str, as_json: bool) -> None:
    """Verify that the store, the engine and the vectors are whole, and agree."""
    with askalike.Index.open(folder) as index:
        problems = index.check()
    if as_json:
        say_json({"ok": not problems, "problems": problems})
    else:
        say(*problems or ["The index is whole: the store, the engine and the vectors agree."])
    if problems:
        raise SystemExit(1)


def _say_reviews(index: "askalike.Index") -> None:
    given = index.reviews()
    titles = index.titles(end for review in given for end in (review.id, review.related_id))
    rows = []
    for review in given:
        when = f"{review.created:%Y-%m-%d %H:%M}" if review.created else ""
        verdict = "duplicate" if review.duplicate else "not a duplicate"
        for start, end in (([when, verdict], review.id), (["", ""], review.related_id)):
            rows.append([*start, end, one_line(titles.get(end, "(not indexed)"))])
    say_table(rows or [["No pair has been reviewed."]])


def _rows(about: dict[str, Any]) -> dict[str, str]:
    server, encoder, fusion = about["server"], about["encoder"], about["fusion"]
    if fusion["false_alarms"] is None:
        aim = f"a precision of {fusion['precision']:.0%}"
    else:
        aim = f"{fusion['false_alarms']:g} false alarms in 100"
        aim += ", though the forum is too small to check that" if fusion["cautious"] else ""
    waiting = " and ".join(counted(n, name[:-1]) for name, n in about["waiting"].items() if n)
    sources = ", ".join(s["name"] + " (private)" * s["private"] for s in about["sources"])
    return {
        "Questions": f"{about['questions']:,}, ordered by {about['ordered_by']}",
        "Links": "{duplicate:,} duplicate, {linked:,} linked".format(**about["links"]),
        "Reviews": "{duplicate:,} duplicate, {distinct:,} not".format(**about["reviews"]),
        **({"Waiting": f"{waiting}, for a question that is not indexed"} if waiting else {}),
        **({"Sources": sources} if sources else {}),
        "Language": about["language"],
        "Engine": f"{server['alias']} on {', '.join(server['hosts'])}" if server else "embedded",
        "Encoder": f"{encoder['name']} ({encoder['hash'][:12]})" if encoder else "none",
        "Vector search": about["vector_search"],
        "Fusion": f"{counted(fusion['queries'], 'labelled question')}, "
        f"{'calibrated' if fusion['calibrated'] else 'too few to calibrate'}; says duplicate from "
        f"{fusion['threshold']:.0%}, for {aim}",
        "Models": ", ".join(about["models"]),
        "Built": f"{about['built']}, {counted(about['changed_since_build'], 'change')} since",
        "Format": str(about["format"]),
    }
