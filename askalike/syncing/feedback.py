"""The step of a sync that follows up the bot's comments."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from askalike.comments.conversations import BY_SITE
from askalike.comments.follow_up import FollowUp, Poll
from askalike.open_folder import OpenFolder
from askalike.syncing import applying, following
from indexer.sources.sites import using
from indexer.sources.sites.client import SiteError
from indexer.sources.sites.interface import Site
from indexer.storage import sync_state
from indexer.storage.forum import Forum
from indexer.storage.sync_state import SyncState
from indexer.storage.synced import Source, Sources


def follow_up(
    opened: OpenFolder,
    site: Site,
    source: Source,
    state: SyncState,
    poll: Poll,
    writing: Callable[[], AbstractContextManager[Forum]] | None = None,
    edit: bool = True,
) -> tuple[str, ...]:
    """Read the feedback on one source's comments, and act on it. Returns any failure as a note.

    `writing` is for a caller that holds the writer's lock.
    """
    # Without its key, a forum does not say which posts are the bot's.
    is_blind = site.name == "discourse" and not site.client.credentials.headers
    if site.name not in BY_SITE or is_blind:
        return ()
    path, writing = opened.folder.path, writing or partial(applying.writing_in_turn, opened)
    comments = FollowUp(site, Sources.read(path), source, state.comments)
    try:
        comments.read(poll)
        comments.save(writing)
        if edit:
            comments.correct(opened, partial(following.connect, path))
            comments.save(writing)
    except SiteError as error:
        return (f"The bot's comments on {source.name} wait for the next sync. {error}",)
    return ()


def poll_reactions(opened: OpenFolder) -> list[str]:
    """Follow up the thumbs on each source's newest comments, and fetch nothing else."""
    path, notes = opened.folder.path, list[str]()
    sources = following.require(following.followed(opened.folder), path)
    with sync_state.opened(path) as database:
        for source in sources:
            with using(following.connect(path, source), 0) as site:
                notes += follow_up(opened, site, source, SyncState(database, source), "newest")
    return notes
