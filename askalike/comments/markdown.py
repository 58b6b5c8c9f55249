"""The text of a comment, in Markdown that GitHub, Gitea and Discourse all show alike.

A comment is `MARK`, then the template's words, then a hidden line that holds its `Metadata`.
"""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from indexer.errors import AskalikeError, explained_os_errors
from indexer.sources.formats.replies import OWN_MARK
from indexer.sources.sites.interface import is_number
from indexer.text.display import one_line

MARK = f"{OWN_MARK} -->"
DEFAULT_TEMPLATE = Path(__file__).with_name("comment.md.jinja")
WITHDRAWN = "askalike has withdrawn its suggestion."
_LONGEST_TITLE = 200
_LONGEST_TEMPLATE = 20_000
_WORD = re.compile(r"`[^`]+`(?=[.,;:!?)]*(?: |$))|\S+")
# Markdown, HTML, mentions, references, maths, emoji and addresses. Escaping is not enough, since
# the sites look for some of these in the text that they have already rendered.
_ACTIVE = re.compile(r"[][\\`*_~<>&@#$|^{}=%]|:\S")
_TICKS = re.compile(r"`+")
_METADATA = re.compile(rf"^{OWN_MARK} (\{{.*\}}) -->\Z", re.MULTILINE)
_NUMBERED_LINK = re.compile(r"^(?:- |  - First asked in )\[?#(\d+) ", re.MULTILINE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """A question as a comment names it. `number` is None for one on another site."""

    id: str
    number: str | None
    title: str
    url: str | None
    state: Literal["open", "closed", "locked"] = "open"
    solved: bool = False
    fixed: bool = False
    replies: int = 0
    date: str = ""
    is_original: bool = False
    reason: str = ""

    @property
    def reference(self) -> str:
        """A name that does not depend on the index: its number, or else its address."""
        return self.number or (_encoded(self.url) if self.url else self.id)


@dataclass(frozen=True, slots=True, kw_only=True)
class Metadata:
    """What a comment keeps for later runs, so that the site itself holds the record.

    `listed` are the references of its hits, the likeliest first. `withdrawn` is the template's
    text for a withdrawal. `topic` makes the text unique, since Discourse refuses a repeated post.
    """

    listed: Sequence[str] = ()
    label: str = ""
    withdrawn: str = ""
    rejected: bool = False
    topic: str = ""


class CommentTemplate:
    """A comment's wording, from a Jinja file. Making one checks it on an example."""

    def __init__(self, path: Path = DEFAULT_TEMPLATE) -> None:
        self._path = path
        with explained_os_errors(path), path.open("rb") as file:
            content = file.read(_LONGEST_TEMPLATE + 1)
        if len(content) > _LONGEST_TEMPLATE:
            raise AskalikeError(f"{path} is over {_LONGEST_TEMPLATE:,} bytes. Shorten it.")
        try:
            self._template = _compiled(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise AskalikeError(f"{path} is not UTF-8. Save it as that.") from None
        except jinja2.TemplateSyntaxError as error:
            raise AskalikeError(f"{path}, line {error.lineno}: {error.message}") from None
        example = Hit(id="7", number="7", title="Crash", url="https://example.org/7")
        for hit in (example, replace(example, state="closed", solved=True, fixed=True)):
            if link(hit) not in self._words([hit], "github")[0]:
                raise AskalikeError(
                    f"{path} names no question. Give it a line such as: "
                    "{% for hit in hits %}- {{ hit.link }}{% endfor %}"
                )

    def render(self, hits: Sequence[Hit], site: str, number: str, label: str | None) -> str:
        """The comment on question `number` of a `site` of that kind."""
        words, withdrawn = self._words(hits, site)
        metadata = Metadata(
            listed=[hit.reference for hit in hits],
            label=label if label and site != "discourse" else "",
            withdrawn="" if withdrawn == WITHDRAWN else withdrawn,
            topic=number if site == "discourse" else "",
        )
        return _joined(words, metadata)

    def _words(self, hits: Sequence[Hit], site: str) -> tuple[str, str]:
        """A template gets a title only inside its link, where it is escaped."""
        fields = ("state", "solved", "fixed", "replies", "date", "is_original")
        given = [
            {name: getattr(h, name) for name in fields} | {"link": link(h), "reason": _reason(h)}
            for h in hits
        ]
        try:
            module = self._template.make_module({"hits": given, "site": site})
        except Exception as error:  # A template is the user's own code.
            raise AskalikeError(f"{self._path} can't be filled in: {error}.") from None
        return str(module).strip(), str(getattr(module, "withdrawn", WITHDRAWN))


@lru_cache(maxsize=8)
def _compiled(source: str) -> jinja2.Template:
    environment = SandboxedEnvironment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(source)


def split(comment: str) -> tuple[str, Metadata]:
    """A posted comment's words and metadata. Without a sound hidden line, its links are read."""
    text = comment.replace("\r\n", "\n").strip().removeprefix(MARK)
    if found := _METADATA.search(text):
        text = text[: found.start()]
        try:
            given = json.loads(found[1])
            texts = {name: str(given.get(name, "")) for name in ("label", "withdrawn", "topic")}
            listed = list(map(str, given.get("listed", ())))
            return text.strip(), Metadata(listed=listed, rejected="rejected" in given, **texts)
        except (ValueError, TypeError, RecursionError):
            pass
    return text.strip(), Metadata(listed=_NUMBERED_LINK.findall(text))


def shown(comment: str) -> list[str]:
    """The references of the hits that a comment's words still name."""
    words, metadata = split(comment)
    return [reference for reference in metadata.listed if _naming(reference).search(words)]


def without(comment: str, references: Collection[str]) -> str:
    """The comment without the lines that name these hits. With none left, it is withdrawn."""
    words, metadata = split(comment)
    patterns = list(map(_naming, references))
    kept = [line for line in words.split("\n") if not any(p.search(line) for p in patterns)]
    shorter = _joined("\n".join(kept), metadata)
    return shorter if shown(shorter) else withdrawal(comment)


def withdrawal(comment: str, rejected: bool = False) -> str:
    """What replaces a comment. A `rejected` one keeps its list, as the record of what was wrong."""
    metadata = split(comment)[1]
    kept = replace(metadata, rejected=True) if rejected else replace(metadata, listed=())
    return _joined(metadata.withdrawn or WITHDRAWN, kept)


def link(hit: Hit) -> str:
    title = one_line(hit.title, _LONGEST_TITLE)
    name = f"#{hit.number}" if hit.number else _as_code(one_line(hit.id, _LONGEST_TITLE))
    if not hit.url:
        # Outside a link, a site would also make links of host names and commit hashes.
        return f"{name} {_as_code(title)}" if title else name
    words = f"{name} {_WORD.sub(_as_text, title)}".strip()
    return f"[{words}]({_encoded(hit.url)})"


def _reason(hit: Hit) -> str:
    """A language model's words, set as code. Without their #, numbers can't pass for hits."""
    return _as_code(re.sub(r"#(?=\d)", "", hit.reason)) if hit.reason else ""


def _joined(words: str, metadata: Metadata) -> str:
    hidden = json.dumps({name: value for name, value in asdict(metadata).items() if value})
    # So that no value ends the HTML comment, or mentions anybody.
    hidden = re.sub("[<>@#]|-(?=-)", lambda found: f"\\u{ord(found[0]):04x}", hidden)
    return f"{MARK}\n\n{words}\n\n{OWN_MARK} {hidden} -->"


def _naming(reference: str) -> re.Pattern[str]:
    """Finds a hit's link. A number in a title is set as code, so it does not match."""
    if is_number(reference):
        return re.compile(rf"(?:^|[\[ ])#{reference}(?:[ \]]|$)", re.MULTILINE)
    return re.compile(re.escape(f"]({reference})" if "://" in reference else reference))


def _encoded(url: str) -> str:
    return quote(url, safe=":/?#=&%+,;", errors="replace")


def _as_text(found: re.Match[str]) -> str:
    word = found[0]
    if word.count("`") == 2 and word[0] == word[-1] == "`" and word[1:-1].strip():
        return _as_code(word[1:-1])
    return _as_code(word) if _ACTIVE.search(word) else word


def _as_code(text: str) -> str:
    fence = "`" * (1 + max(map(len, _TICKS.findall(text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
