"""The commands that find related questions."""

import io
import textwrap
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import click

import askalike
from askalike.cli import flags
from askalike.cli.terminal import (
    counted,
    one_line,
    printable,
    say,
    say_json,
    say_table,
)
from askalike.results import UNCALIBRATED, state_of
from indexer.text.csv_output import write_csv

_VERDICTS = {
    "duplicate": "This may have been asked before.",
    "related": "Related questions:",
    "nothing similar": "Nothing similar has been asked.",
}
_CAUTIOUS = (
    "This forum is too small to count false alarms on, so its threshold is partly a default."
)
_SMALLEST_REASON = 0.05
_FILTER = ("categories", "state", "solved", "since", "before", "not_ids", "sources")
_ONE_OF = "Only questions that have it. Repeat it to allow several."
_PASSAGE_WIDTH = 100
_filters = flags.together(
    click.option("--category", "categories", multiple=True, metavar="NAME", help=_ONE_OF),
    click.option("--with-tag", "with_tags", multiple=True, metavar="TAG", help=_ONE_OF),
    click.option(
        "--state",
        type=click.Choice(["open", "closed"], case_sensitive=False),
        help="Only such questions.",
    ),
    click.option("--solved/--unsolved", default=None, help="Only such questions."),
    click.option(
        "--since", metavar="DATE", help="Only questions that were asked from this time on."
    ),
    click.option(
        "--before", metavar="DATE", help="Only questions that were asked before this time."
    ),
    click.option(
        "--source",
        "sources",
        multiple=True,
        metavar="NAME",
        help="Only questions from it. Repeatable.",
    ),
    click.option(
        "--exclude", "not_ids", multiple=True, metavar="ID", help="Leave it out. Repeatable."
    ),
)


def _pop_filter(values: dict[str, Any]) -> dict[str, Any]:
    return flags.given(tags=values.pop("with_tags"), **{key: values.pop(key) for key in _FILTER})


@click.command()
@click.argument("title", required=False)
@flags.index
@click.option("--id", "question_id", metavar="ID", help="Ask with a stored question instead.")
@click.option("--queries", metavar="FILE", help="Ask each question of a table or a dump instead.")
@click.option("--body", metavar="TEXT", help="The new question's body.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Repeatable.")
@click.option("--model", metavar="MODEL", help="See `askalike models`.  [default: fusion]")
@click.option("-k", "k", default=10, show_default=True, help="How many to show.")
@flags.first_stage
@flags.threshold
@flags.confirm
@click.option("--explain", is_flag=True, help="Show each feature's part, or the words attended to.")
@_filters
@flags.as_json
def query(
    title: str | None,
    folder: str,
    question_id: str | None,
    queries: str | None,
    body: str | None,
    tags: tuple[str, ...],
    as_json: bool,
    **values: Any,
) -> None:
    """Find the stored questions that are most like a new one."""
    is_typed = title is not None or body is not None or bool(tags)
    if is_typed + (question_id is not None) + (queries is not None) != 1:
        raise click.UsageError(
            "Give either a TITLE, with any --body and --tag, or --id, or --queries."
        )
    values["filter"] = wanted = _pop_filter(values)
    if (values["model"] or "fusion").lower() != "fusion":
        flags.refuse(flags.given(**values), ("precision", "false_alarms"), "is for fusion")
        values["model"] = flags.with_function(values["model"])
    with askalike.Index.open(folder, progress=queries is not None) as index:
        if queries is not None:
            ask = partial(index.related_to_each, queries, **flags.given(**values))
            _say_results(ask, partial(_say_each, as_json=as_json))
            return
        if question_id is None:
            matches = index.related(title or "", body or "", tags, **flags.given(**values))
        else:
            matches = index.related_to(question_id, **flags.given(**values))
    if as_json:
        say_json(matches.to_dict())
    elif wanted and not matches:
        say("No question that passes the filter is like this one.")
    else:
        _say_matches(matches)


@click.command()
@flags.index
@flags.threshold
@flags.confirm
@click.option("--newest", type=click.IntRange(1), metavar="N", help="Check only the newest N.")
@_filters
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@flags.as_json
def duplicates(folder: str, as_csv: bool, as_json: bool, **values: Any) -> None:
    """Find likely duplicates that nobody has linked.

    Both questions of a pair must pass the filters, so --state open gives the pairs to act on.
    """
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    with askalike.Index.open(folder, progress=True) as index:
        calibrated = index.info()["fusion"]["calibrated"]
        show = partial(_say_groups, calibrated=calibrated, as_csv=as_csv, as_json=as_json)
        wanted = _pop_filter(values)
        _say_results(partial(index.duplicates, filter=wanted, **values), show)


def _say_results(ask: Callable[[], Any], show: Callable[[Any], None]) -> None:
    """If a language model fails on some questions, the others are shown before the error."""
    try:
        show(ask())
    except askalike.ConfirmError as error:
        if error.results:
            show(error.results)
        raise


def _say_groups(
    groups: list["askalike.Duplicates"], calibrated: bool, as_csv: bool, as_json: bool
) -> None:
    if as_json:
        say_json({"groups": [group.to_dict() for group in groups], "calibrated": calibrated})
    elif as_csv:
        click.echo(_as_csv(groups), nl=False)
    else:
        rows = [row for group in groups for row in _group_rows(group)]
        say_table(rows)
        say(f"{counted(len(groups), 'group')} of likely duplicates. More --false-alarms find more.")
        say(*([] if calibrated else [UNCALIBRATED]))


def _say_each(answers: dict[str, "askalike.Matches"], as_json: bool) -> None:
    if as_json:
        say_json({"queries": [{"id": id, **matches.to_dict()} for id, matches in answers.items()]})
        return
    for question_id, matches in answers.items():
        say(f"Query {one_line(question_id)}")
        _say_matches(matches)
        say("")


def _say_matches(matches: "askalike.Matches") -> None:
    say(_VERDICTS[matches.verdict])
    if said := matches.confirmation:
        choice = f"{one_line(said.choice)} ({said.probability:.0%})" if said.choice else "none"
        say(f"The language model chose {choice}: {said.reason}")
    if not matches:
        return
    say(*(["The nearest are:"] if matches.verdict == "nothing similar" else []), "")
    rows = [
        [
            "#",
            "Similarity",
            "Score" if matches[0].probability is None else "Probability",
            "Id",
            "Question",
        ]
    ]
    for place, match in enumerate(matches, 1):
        figure = f"{match.score:.2f}" if match.probability is None else f"{match.probability:4.0%}"
        figure += " duplicate" if match.duplicate else ""
        rows.append(
            [str(place), f"{match.similarity:4.0%}", figure, match.id, one_line(match.title)]
        )
        rows += [["", "", "", "", line] for line in (*_about(match), *_explanation(match)) if line]
    say_table(rows)
    if matches.model.lower() == "fusion" and not matches.calibrated:
        say("", UNCALIBRATED)
    say(*([_CAUTIOUS] if matches.cautious else []))


def _about(match: "askalike.Match") -> list[str]:
    facts = [f"{match.created:%Y-%m-%d}"] if match.created else []
    facts += [match.state, *(["solved"] if match.solved else [])]
    if match.replies:
        facts.append("1 reply" if match.replies == 1 else f"{match.replies:,} replies")
    first = match.original
    original = (
        [f"A known duplicate of {one_line(first.id)}: {one_line(first.title)}"] if first else []
    )
    label = "Answer: " if match.passage_from == "answer" else ""
    passage = textwrap.wrap(label + match.passage, _PASSAGE_WIDTH)
    return [f"{', '.join(facts)}  {match.url or ''}", *original, *passage]


def _explanation(match: "askalike.Match") -> list[str]:
    if match.attention:
        return [" ".join(f"{word} ({weight:.0%})" for word, weight in match.attention)]
    return [
        *_parts(match.reasons, "score"),
        *_parts(match.probability_reasons, "log-odds of a duplicate"),
    ]


def _parts(reasons: Mapping[str, float] | None, total: str) -> list[str]:
    if not reasons:
        return []
    ordered = sorted(reasons.items(), key=lambda reason: -abs(reason[1]))
    large = {name: added for name, added in ordered if abs(added) >= _SMALLEST_REASON}
    whole = sum(reasons.values())
    parts = {**large, "other features": whole - sum(large.values()), f"= {total}": whole}
    return [f"{added:+.2f} {name}" for name, added in parts.items()]


def _group_rows(group: "askalike.Duplicates") -> list[list[str]]:
    members = [("keep", group.keep), *((f"{p:.0%}", question) for question, p in group.duplicates)]
    rows = []
    for mark, q in members:
        rows.append([mark, q.id, state_of(q), one_line(q.title, most=70), q.url or ""])
        rows += [["", "", "", line, ""] for line in textwrap.wrap(group.reasons.get(q.id, ""), 70)]
    return [*rows, [""] * 5]


def _as_csv(groups: list["askalike.Duplicates"]) -> str:
    header = ["keep_id", "keep_title", "keep_url", "id", "title", "url", "probability"]
    header += ["keep_state", "state"]
    rows, text = [], io.StringIO()
    for group in groups:
        for question, probability in group.duplicates:
            cells = [cell for q in (group.keep, question) for cell in (q.id, q.title, q.url or "")]
            states = state_of(group.keep), state_of(question)
            rows.append([*map(printable, cells), round(probability, 4), *states])
    write_csv(text, header, rows)
    return text.getvalue()
