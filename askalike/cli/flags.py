"""The flags that several commands share."""

import runpy
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import fields
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click

import askalike

F = TypeVar("F", bound=Callable[..., Any])


def together(*flags: Callable[[Any], Any]) -> Callable[[F], F]:
    return lambda command: reduce(lambda done, flag: flag(done), reversed(flags), command)


index = click.option("--index", "folder", required=True, metavar="DIR", help="The index's folder.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
links = click.option(
    "--links", multiple=True, metavar="FILE", help="A table of id,related_id,kind. Repeatable."
)
encoder = click.option(
    "--encoder",
    metavar="NAME|FOLDER|none",
    help="The sentence encoder: an ONNX model on the Hugging Face Hub or in a folder, "
    "`multilingual`, or `none`.  [default: all-MiniLM-L6-v2]",
)
language = click.option(
    "--language", metavar="NAME", help="For stemming and stop words.  [default: english]"
)
vectors = click.option(
    "--vectors", metavar="FILE", help="Start from these word2vec or GloVe vectors."
)
dask = click.option(
    "--dask", metavar="ADDRESS", help="A Dask scheduler, whose workers clean, profile and encode."
)
seed = click.option("--seed", default=0, show_default=True, help="The same seed, the same result.")
encoding = click.option("--encoding", metavar="NAME", help="Of files that are not Unicode.")
false_alarms = click.option(
    "--false-alarms",
    type=click.FloatRange(0, 100),
    metavar="N",
    help="How many of 100 new questions fusion may wrongly call a duplicate.  "
    "[default: 5, or as trained]",
)
confirm = click.option(
    "--confirm",
    is_flag=True,
    default=None,
    help="Have the language model at ASKALIKE_LLM_URL confirm duplicates. It is sent their text.",
)
commenting = together(
    false_alarms,
    confirm,
    click.option(
        "--label", metavar="NAME", help="Also put this label on an issue that gets a comment."
    ),
    click.option(
        "--skip-label",
        "skip_labels",
        multiple=True,
        metavar="NAME",
        help="Say nothing on an issue with this label. Repeatable.",
    ),
    click.option("--answer-staff", is_flag=True, help="Comment on maintainers' own issues too."),
    click.option("--template", metavar="FILE", help="The comment's wording, as a Jinja template."),
)
threshold = together(
    false_alarms,
    click.option(
        "--precision",
        type=click.FloatRange(0, 1),
        help="Or how often it should be right when it says duplicate, such as 0.8.",
    ),
)

retriever = click.option(
    "--retriever",
    metavar="NAME",
    help="What finds the candidates: engine, embeddings, encoder or pool.  "
    "[default: pool for fusion, and otherwise engine]",
)
results = together(
    click.option("--baseline", metavar="NAME", help="The system that the rest are tested against."),
    click.option(
        "--by",
        multiple=True,
        type=click.Choice(["year", "tag", "age"]),
        help="Also show MAP by this; age is that of the duplicate. Repeatable.",
    ),
    click.option("--per-query", metavar="FILE", help="Write each query's figures, as CSV or JSON."),
    click.option("--report", metavar="FILE", help="Write an HTML report with plots."),
    as_json,
)
first_stage = together(
    retriever,
    click.option(
        "--depth",
        type=int,
        help="The hits that are reranked, unless fusion has its own pool.  [default: 10]",
    ),
)
reading = together(
    click.option("--format", metavar="NAME", help="Overrides the format that is recognised."),
    click.option(
        "--column", multiple=True, metavar="FIELD=NAME", help="Such as title=Subject. Repeatable."
    ),
    click.option("--base-url", metavar="URL", help="Gives links to questions that have none."),
    encoding,
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Settles 03/04/21."
    ),
    click.option("--prefix-ids", is_flag=True, help="Put each source's name before its ids."),
    click.option(
        "--include-restricted",
        is_flag=True,
        help="Also read private issues and internal notes.",
    ),
    click.option("--skip-bad", is_flag=True, help="Count bad records, and go on."),
    click.option("--dry-run", is_flag=True, help="Show how the input is read. Write nothing."),
)
ca_file = click.option("--ca-file", metavar="FILE", help="The CA that signed the server's TLS.")
server = together(
    click.option(
        "--elasticsearch",
        multiple=True,
        metavar="URL",
        help="Search on this Elasticsearch or OpenSearch server. Repeat it for a cluster's hosts.",
    ),
    click.option("--es-index", metavar="NAME", help="The alias to make on the server."),
    click.option("--shards", type=int, help="On the server.  [default: 1]"),
    click.option("--replicas", type=int, help="[default: 1, where there is a second node]"),
    ca_file,
)
learning = together(
    click.option(
        "--relevant",
        type=click.Choice(["duplicate", "linked"]),
        help="Which of a forum's links are gold.  [default: duplicate; `train` keeps the last]",
    ),
    threshold,
    click.option("--depth", type=int, help="The hits that a model reranks.  [default: 10]"),
    click.option("--dev", multiple=True, metavar="FILE", help="Pairs that stop training early."),
    click.option("--text", multiple=True, metavar="FILE", help="Unlabelled text. Repeatable."),
    vectors,
    encoder,
    language,
    encoding,
    seed,
    click.option("--device", default="auto", show_default=True, help="cpu, cuda or auto."),
)


def given(**values: Any) -> dict[str, Any]:
    """Only the flags that were typed, so that the API's defaults apply."""
    return {name: value for name, value in values.items() if value is not None and value != ()}


def refuse(values: dict[str, Any], names: tuple[str, ...], reason: str) -> None:
    """A flag that would have no effect is a mistake."""
    for name in names:
        if name in values:
            known = click.get_current_context().command.params
            typed = (flag.opts[0] for flag in known if flag.name == name)
            raise click.UsageError(f"{next(typed, '--' + name.replace('_', '-'))} {reason}.")


def refuse_repeats(context: click.Context, arguments: list[str]) -> None:
    """Refuse a second value for an option that takes one. Click would silently drop the first."""
    try:
        _, _, typed = context.command.make_parser(context).parse_args(list(arguments))
    except click.UsageError:
        return  # The command's own parsing reports it.
    for option, count in Counter(typed).items():
        if count > 1 and isinstance(option, click.Option) and not option.multiple:
            names = "/".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{names} was given {count} times. Give it once.", context)


def with_function(model: str) -> Any:
    """FILE.py:FUNCTION is loaded. Only the command line runs code by its name."""
    file, marked, name = model.rpartition(".py:")
    if not (marked and name.isidentifier()) or "://" in file:
        return model
    path = Path(f"{file}.py")
    # As for a script, the files beside it can be imported.
    sys.path.append(str(path.absolute().parent))
    try:
        function = runpy.run_path(str(path)).get(name)
    except Exception as error:
        raise click.ClickException(f"{path} can't be run: {error!r:.300}.") from error
    if not callable(function):
        raise click.ClickException(f"{path} has no function {name}.")
    return function


def read_options(values: dict[str, Any]) -> "askalike.ReadOptions":
    columns = {}
    for mapping in values["column"]:
        field, equals, name = mapping.partition("=")
        if not equals:
            raise click.UsageError(
                f"--column takes FIELD=NAME, such as title=Subject: {mapping!r}."
            )
        columns[field.strip().lower()] = name
    names = [each.name for each in fields(askalike.ReadOptions) if each.name != "columns"]
    return askalike.ReadOptions(columns=columns, **{name: values[name] for name in names})


def server_of(values: dict[str, Any]) -> "askalike.Server | None":
    settings = given(
        es_index=values["es_index"], shards=values["shards"], replicas=values["replicas"]
    )
    if not values["elasticsearch"]:
        refuse(settings, tuple(settings), "needs --elasticsearch")
        return None
    name = settings.pop("es_index", None)
    return askalike.Server(
        values["elasticsearch"], index=name, ca_file=values["ca_file"], **settings
    )
