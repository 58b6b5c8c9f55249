"""Keeping an index the same as a live site.

Fetching takes no part of the index, so a server can go on writing to it meanwhile.
"""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

from filelock import FileLock, Timeout

from askalike import building, growth, writing
from askalike.live import Live
from askalike.options import Server, StrPath, server_settings
from askalike.results import Summary
from indexer import update
from indexer.batches import batched
from indexer.errors import AskalikeError, IndexBusyError, explained_os_errors
from indexer.fetching import Fetcher, check_readable, holds_any
from indexer.progress import shown
from indexer.records import Question
from indexer.sources import ReadOptions, Record, sites
from indexer.sources.sites.interface import Site
from indexer.storage.confinement import check_confined
from indexer.storage.folder import POINTER_FILE, Folder
from indexer.storage.forum import Forum
from indexer.storage.ledger import LEDGER_FILE, Ledger
from indexer.storage.links import REPEATED, TO_ITSELF
from indexer.text.language import Language
from indexer.vectors.encoder_files import DEFAULT_ENCODER

_LOCK = "sync.lock"
# Each try for the writer's lock waits a second.
_TRIES = 60
_COMPARED = 20
_MOST_NOTES = 5
# Both ends of a link may state it, and an end may be a pull request.
_UNREMARKABLE = (REPEATED, TO_ITSELF)


def sync(
    url: str,
    path: StrPath,
    *,
    site: str | None = None,
    full: bool | None = None,
    refetch: bool = False,
    rebuild: bool = True,
    ca_file: StrPath | None = None,
    encoder: StrPath | None = DEFAULT_ENCODER,
    language: str = "english",
    elasticsearch: str | Server | None = None,
    progress: bool = False,
) -> Summary:
    """Make the index at `path` hold the site's public questions. Tokens come from the environment.

    `site` names its kind, where that is not recognised. `full` lists every question; by default,
    when that is due. `refetch` fetches them all again, for the edits that no listing shows.
    With `rebuild`, an index that has grown by half is rebuilt. `encoder`,
    `language` and `elasticsearch` count only for the first build.
    """
    folder = Folder(Path(path))
    language = Language(language).name
    with shown(progress), explained_os_errors(folder.path), ExitStack() as stack:
        remote = _connected(folder, url, site, ca_file)
        stack.callback(remote.client.close)
        ledger = stack.enter_context(_held_ledger(folder, remote))
        live = stack.enter_context(closing(Live(folder))) if folder.pointer().generation else None
        _bind(ledger, remote, live, ca_file)
        if refetch:
            ledger.set_facts(listed=None)
            ledger.doubt(ledger.ids())
        strangers = live.read(lambda forum: _compare(ledger, remote, forum, full)) if live else []
        fetcher = Fetcher(remote, ledger)
        fetcher.catch_up(full, strangers)
        if live:
            summary = _update(live, ledger, rebuild)
        else:
            server = server_settings(elasticsearch, folder) if elasticsearch else None
            named = {
                "encoder": os.fspath(encoder or "none"),
                "language": language,
                "server": server,
            }
            summary = _first_build(folder, ledger, named)
        notes = [*fetcher.notes[:_MOST_NOTES], *summary.notes]
        left_out = Counter(summary.left_out) + ledger.left_out()
        counted = {why: count for why, count in left_out.items() if why not in _UNREMARKABLE}
        return replace(summary, left_out=counted, notes=tuple(notes))


def refresh(live: Live, ids: Collection[str], patience: float, rebuild: bool) -> Summary:
    """Fetching is under the writer's lock, so that the last to fetch is also the last to write."""
    with closing((remote := synced_site(live.folder.path)).client):
        remote.client.patience = patience
        with live.writing() as forum, closing(Ledger.open(live.folder.path)) as ledger:
            Fetcher(remote, ledger).fetch(ids)
            summary = _apply(live.folder, forum, ledger)
            return growth.keep_up(live.folder, forum, summary) if rebuild else summary


def synced_site(path: StrPath) -> Site:
    """The site that an index follows. Close its `client` when done."""
    if not (bound := _bound(Folder(Path(path)))):
        raise AskalikeError(
            f"{path} follows no site. Run `askalike sync URL --index {path}` first."
        )
    return sites.connect(bound["url"], bound["kind"], bound["ca_file"])


def is_synced(path: StrPath) -> bool:
    return bool(_bound(Folder(Path(path))))


def _bound(folder: Folder) -> Any:
    if not (folder.path / LEDGER_FILE).exists():
        return None
    folder.pointer()
    check_confined(folder.path)
    with closing(Ledger.open(folder.path)) as ledger:
        return ledger.fact("site")


def _connected(folder: Folder, url: str, kind: str | None, ca_file: StrPath | None) -> Site:
    bound = _bound(folder)
    trusted = None if ca_file is None else str(ca_file)
    if bound and urlsplit(sites.tidy_address(url)).netloc == urlsplit(bound["url"]).netloc:
        return sites.connect(url, kind or bound["kind"], trusted or bound["ca_file"])
    return sites.connect(url, kind, trusted)


@contextmanager
def _held_ledger(folder: Folder, remote: Site) -> Iterator[Ledger]:
    if not (folder.path / POINTER_FILE).exists():
        with folder.building():
            check_readable(remote)  # A wrong address or token leaves no folder behind.
    folder.pointer()
    check_confined(folder.path)
    try:
        held = FileLock(folder.path / _LOCK).acquire(timeout=0)
    except Timeout:
        raise IndexBusyError(
            f"Another askalike is syncing {folder.path}. Try again when it has finished."
        ) from None
    with held, closing(Ledger.open(folder.path)) as ledger:
        yield ledger


def _bind(ledger: Ledger, remote: Site, live: Live | None, ca_file: StrPath | None) -> None:
    """A site may move, or take over from its export."""
    bound = ledger.fact("site") or {}
    is_new = bound.get("url") != remote.url
    if live and (is_new or ledger.fact("generation") != live.folder.current().name):
        _refuse_if_foreign(remote, live)
    if is_new and live:
        ledger.set_facts(listed=None)
        ledger.doubt(ledger.ids() if bound.get("home") != remote.home else ())
    elif is_new:
        ledger.clear()
    trusted = str(Path(ca_file).absolute()) if ca_file else bound.get("ca_file")
    now = {"url": remote.url, "home": remote.home, "kind": remote.name, "ca_file": trusted}
    if now != bound:
        ledger.set_facts(site=now)


def _refuse_if_foreign(remote: Site, live: Live) -> None:
    """Sites number their questions alike, so another's would overwrite them."""
    found = live.read(lambda forum: forum.store.questions(forum.store.newest_ids(_COMPARED, 0)))
    newest = list(found.values())
    if newest and not (any(_is_at(remote, q) for q in newest) or holds_any(remote, newest)):
        raise AskalikeError(
            f"{live.folder.path} holds other questions than {remote.url}, so it was left alone. "
            "Give --index a new folder."
        )


def _is_at(remote: Site, question: Question) -> bool:
    return (question.url or "").lower().startswith(remote.home.lower())


def _compare(ledger: Ledger, remote: Site, forum: Forum, full: bool | None) -> list[str]:
    """After a build, doubt what the index does not hold as it was synced, as when it was made from
    an old export. Returns the questions of this site that the ledger has never seen.
    """
    if not full and ledger.fact("listed") and ledger.fact("generation") == forum.generation.name:
        return []
    expected, known, strangers = ledger.digests(), set(ledger.ids()), []
    doubted = {one for one, digest in expected.items() if digest is not None}
    for question in forum.store.all_questions(with_replies=True):
        if expected.get(question.id) == _digest(question):
            doubted.discard(question.id)
        elif question.id in expected:
            doubted.add(question.id)
        elif question.id not in known and _is_at(remote, question):
            strangers.append(question.id)
    if doubted or strangers:
        ledger.set_facts(listed=None)
        ledger.doubt(doubted)
    return strangers


def _first_build(folder: Folder, ledger: Ledger, named: dict[str, Any]) -> Summary:
    """A site with no questions gets an index too, which can be served and awaits the first."""
    turn = ledger.last_turn()
    ids, links = ledger.pending_ids(turn, removed=False), ledger.links() or None
    with folder.building():
        questions = ledger.pending_questions(turn)
        summary = building.build_from(
            folder, questions, links, ReadOptions(), named, may_be_empty=True
        )
    with closing(Forum.open(folder)) as forum:
        ledger.applied(turn, _digests(forum, ids))
        ledger.set_facts(generation=forum.generation.name)
    return summary if ids else Summary(notes=("The site has no questions yet.",))


def _update(live: Live, ledger: Ledger, rebuild: bool) -> Summary:
    if not ledger.last_turn() and ledger.fact("generation") == live.folder.current().name:
        return Summary()
    with _in_turn(live) as forum:
        is_new_build = ledger.fact("generation") != forum.generation.name
        summary = _apply(live.folder, forum, ledger, all_links=is_new_build)
        ledger.set_facts(generation=forum.generation.name)
        return growth.keep_up(live.folder, forum, summary) if rebuild else summary


@contextmanager
def _in_turn(live: Live) -> Iterator[Forum]:
    """A server that follows the same site is often writing, but not for long."""
    with ExitStack() as stack:
        for tries_left in reversed(range(_TRIES)):
            try:
                forum = stack.enter_context(live.writing())
                break
            except IndexBusyError:
                if not tries_left:
                    raise
        yield forum


def _apply(folder: Folder, forum: Forum, ledger: Ledger, all_links: bool = False) -> Summary:
    """Safe to repeat, so the ledger lets go of the changes only when the index has them all."""
    turn = ledger.last_turn()
    changed, gone = (ledger.pending_ids(turn, removed) for removed in (False, True))
    removed = update.remove_stored(forum, gone)
    retracted = ledger.retracted(turn)
    forum.store.links.delete_pairs(retracted)
    links = ledger.links(None if all_links else {*changed, *gone, *(one for one, _ in retracted)})
    summary = Summary()
    if changed or links:
        whole = (Record(question, question.id) for question in ledger.pending_questions(turn))
        summary = writing.add(
            folder, forum, whole if changed else None, links or None, ReadOptions()
        )
    ledger.applied(turn, _digests(forum, changed))
    return replace(summary, removed=removed)


def _digests(forum: Forum, ids: Iterable[str]) -> dict[str, int]:
    return {
        question.id: _digest(question)
        for batch in batched(ids, 1000)
        for question in forum.store.questions(batch, with_replies=True).values()
    }


def _digest(question: Question) -> int:
    return crc32(json.dumps(asdict(question), default=str).encode())
