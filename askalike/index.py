"""An index of a forum's questions: the centre of the Python API."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self

from askalike import build, options, status, training, update, upkeep
from askalike.open_folder import OpenFolder
from askalike.options import AnyModel, Models, Server, Sources, StrPath, Template
from askalike.purge import purge as purge_folder
from askalike.results import Comment, Duplicates, Matches, Proposal, Summary
from askalike.search import duplicates
from askalike.search.confirmation import calibrate
from askalike.search.filters import Filter
from askalike.search.matches import Search, relevances
from askalike.search.questions import all_asked, asked
from indexer import removal, writer
from indexer.errors import AskalikeError, explained_damage, explained_os_errors
from indexer.progress import shown
from indexer.records import Question, Review
from indexer.sources import ReadOptions, Record
from indexer.storage import synced
from indexer.storage.folder import Folder
from indexer.storage.forum import Forum
from indexer.storage.tombstones import author_key
from reranker.duplicates.confirm.settings import Confirm
from reranker.duplicates.thresholds import Setting
from reranker.rankers.catalogue import FUSION, full_name
from reranker.rankers.labels import Labels
from reranker.scoring import TOP, Request

if TYPE_CHECKING:
    from askalike.comments.events import Event
    from askalike.comments.preview import Preview
    from askalike.comments.stats import Stats
    from askalike.evaluation.result import Evaluation

_AS_FOUND = ReadOptions()


class Index:
    """An index folder. It is safe to share between threads, and sees other processes' changes.

    Any failure that a user can mend is an `AskalikeError`. With `progress`, long steps show a bar
    on standard error. After `build`, `summary` says what was indexed and what was left out.
    """

    def __init__(self, path: StrPath, *, progress: bool = False) -> None:
        self.path = Path(path)
        self.summary: Summary | None = None
        self._progress = progress
        self._opened = OpenFolder(Folder(self.path.absolute()))
        with explained_os_errors(self.path):
            Folder(self.path).current()

    @classmethod
    def open(cls, path: StrPath, *, progress: bool = False) -> Self:
        return cls(path, progress=progress)

    @classmethod
    def build(
        cls,
        source: Sources,
        path: StrPath,
        *,
        links: Sources | None = None,
        encoder: StrPath | EllipsisType | None = ...,
        language: str | None = None,
        vectors: StrPath | None = None,
        elasticsearch: str | Server | None = None,
        reading: ReadOptions = _AS_FOUND,
        seed: int | None = None,
        dask: str | None = None,
        progress: bool = False,
    ) -> Self:
        """Index files, folders, a DataFrame, or any iterable of `Question`s, `Link`s or dicts.

        An index that is already at `path` keeps answering, and is replaced in one step. Its reviews
        stay, and so does each setting that is not named here. A new one has the default encoder
        (None for none), English, the seed 0 and the embedded engine. `dask` is the address of a
        Dask scheduler, whose workers then clean, profile and encode the questions.
        """
        folder = Folder(Path(path))
        with shown(progress), explained_os_errors(folder.path), folder.building():
            chosen = None if encoder is ... else encoder or "none"
            named = options.build_settings(folder, chosen, language, elasticsearch, vectors, seed)
            summary = build.build_from(folder, source, links, reading, named, dask=dask)
        index = cls(path, progress=progress)
        index.summary = summary
        return index

    @property
    def sources(self) -> synced.Sources:
        """The sites that `sync` follows."""
        from askalike import syncing

        with explained_os_errors(self.path):
            return syncing.followed(self._opened.folder)

    @property
    def private(self) -> bool:
        """Whether a synced source needs a login to read, or is not yet known to need none."""
        return synced.is_private(self._opened.folder.path)

    def related(
        self,
        title: str,
        body: str | None = None,
        tags: Iterable[str] | None = None,
        *,
        author: str | None = None,
        staff: bool = False,
        k: int = 10,
        model: AnyModel = FUSION,
        depth: int | None = None,
        precision: float | None = None,
        false_alarms: float | None = None,
        explain: bool = False,
        filter: Filter | Mapping[str, Any] | None = None,
        retriever: str | None = None,
        confirm: Confirm | bool = False,
    ) -> Matches:
        """The `k` stored questions most like a new one, by an `author` who may be `staff`.

        `model` is a name, a saved model's folder, or your own reranker: a function, a URL or a
        cross-encoder. So never pass on a stranger's. All but fusion rerank the engine's first
        `depth` hits. `false_alarms` is how many of 100 new questions fusion may wrongly call a
        duplicate, or else `precision` is how often its `duplicate` should be right, from 0 to 1.
        `filter` narrows the search itself. With a `retriever` (engine, embeddings, encoder or
        pool), any model reranks its first `depth` hits. With `confirm`, a language model has the
        last word on a duplicate, and its failure is a `ConfirmError`.
        """
        question = asked(title, body or "", options.names(tags or ()))
        question = replace(question, author=author, staff=staff)
        setting = Setting(false_alarms, precision)
        search = self._search(model, k, depth, setting, explain, filter, retriever, confirm)
        return self._opened.read(lambda forum: search(forum).new(forum, question))

    def related_to(
        self,
        id: str,
        *,
        k: int = 10,
        model: AnyModel = FUSION,
        depth: int | None = None,
        precision: float | None = None,
        false_alarms: float | None = None,
        explain: bool = False,
        filter: Filter | Mapping[str, Any] | None = None,
        retriever: str | None = None,
        confirm: Confirm | bool = False,
    ) -> Matches:
        """As `related`, for a stored question. Its own links play no part.

        Newer questions are hits too, but only an older one is called a duplicate.
        """
        setting = Setting(false_alarms, precision)
        search = self._search(model, k, depth, setting, explain, filter, retriever, confirm)
        return self._opened.read(lambda forum: search(forum).stored(forum, str(id)))

    def related_to_each(
        self,
        questions: Sources,
        *,
        k: int = 10,
        model: AnyModel = FUSION,
        depth: int | None = None,
        precision: float | None = None,
        false_alarms: float | None = None,
        explain: bool = False,
        filter: Filter | Mapping[str, Any] | None = None,
        retriever: str | None = None,
        confirm: Confirm | bool = False,
        reading: ReadOptions = _AS_FOUND,
    ) -> dict[str, Matches]:
        """As `related`, for a file, a DataFrame, or a list of titles, `Question`s or dicts.

        The answers are in order, by id. Questions with no ids are numbered from 1.
        """
        setting = Setting(false_alarms, precision)
        search = self._search(model, k, depth, setting, explain, filter, retriever, confirm)
        with shown(self._progress), explained_os_errors(self.path):
            given = all_asked(questions, reading)
            return self._opened.read(lambda forum: search(forum).each(forum, given))

    def replay(
        self,
        ids: str | Iterable[str],
        *,
        k: int = 10,
        false_alarms: float | None = None,
        confirm: Confirm | bool = False,
    ) -> dict[str, Matches]:
        """What `related` would have said of each stored question, when it was asked.

        Each hit has the state and the replies that it had then. Unknown ids are left out.
        """
        named = list(dict.fromkeys(options.names(ids)))
        search = self._search(FUSION, k, None, Setting(false_alarms), False, None, None, confirm)
        with shown(self._progress):
            return self._opened.read(lambda forum: search(forum).replayed(forum, named))

    def rerank(self, query: str, documents: Sequence[str]) -> list[float]:
        """The relevance of each of your own texts to the query, from 0 to 1, in the order given."""
        texts = options.names(documents)
        options.in_range("The number of documents", len(texts), least=0)
        return self._opened.read(lambda forum: relevances(forum, query, texts))

    def question(self, id: str) -> Question:
        return self._opened.read(lambda forum: forum.store.question(str(id)))

    def titles(self, ids: Iterable[str]) -> dict[str, str]:
        """The title of each of these questions that is stored."""
        named = set(options.names(ids))
        return self._opened.read(lambda forum: forum.store.titles(named))

    def duplicates(
        self,
        *,
        precision: float | None = None,
        false_alarms: float | None = None,
        newest: int | None = None,
        skip: int = 0,
        filter: Filter | Mapping[str, Any] | None = None,
        confirm: Confirm | bool = False,
    ) -> list[Duplicates]:
        """Likely duplicates that nobody has linked or reviewed, the likeliest first.

        Only the `newest` so many questions are checked, after the `skip` very newest. Each is
        checked against all older ones. Both questions of a pair must pass the `filter`.
        """
        request, wanted = Request(setting=Setting(false_alarms, precision)), Filter.of(filter)
        settings = Confirm.of(confirm)
        with shown(self._progress):
            return self._opened.read(
                lambda forum: duplicates.groups(forum, newest, skip, request, wanted, settings)
            )

    def queue(self, *, newest: int | None = None, skip: int = 0) -> list[Proposal]:
        """Pairs to `review`, the likeliest first: each question with its best older hit.

        It has no threshold and makes no groups. `newest` and `skip` are as in `duplicates`.
        """
        with shown(self._progress):
            return self._opened.read(lambda forum: duplicates.queue(forum, newest, skip))

    def add(
        self,
        source: Sources | None = None,
        *,
        links: Sources | None = None,
        reading: ReadOptions = _AS_FOUND,
        prune: bool = False,
        rebuild: bool = True,
    ) -> Summary:
        """Insert or replace questions and links, from whatever `build` takes. Safe to repeat.

        With `prune`, the source is the whole forum, and the questions that it lacks are removed.
        Without it, a question that was removed by its id comes back.
        With `rebuild`, an index that has grown by half is then rebuilt, while it keeps answering.
        """
        with shown(self._progress), self._opened.writing() as forum:
            summary = update.add(forum, source, links, reading, prune, restore=not prune)
            return upkeep.keep_up(self._opened.folder, forum, summary) if rebuild else summary

    def put(self, id: str, *, rebuild: bool = True, **fields: Any) -> Summary:
        """Add one question, or change some of its fields, which are named as in `Question`.

        Fields that are left out keep their stored values. `rebuild` is as in `add`.
        """
        question = replace(Question(id, ""), **fields)
        unstated = frozenset(Question.__slots__) - {"id", "plain", *fields}
        return self.add([Record(question, "the question", unstated=unstated)], rebuild=rebuild)

    def needs_upkeep(self) -> bool:
        """Whether the index has grown enough for `upkeep` to rebuild it or to train again."""
        if not self._opened.read(upkeep.is_due):
            return False
        with self._opened.writing():
            return not self._opened.folder.is_being_built()

    def upkeep(self) -> Summary:
        """Do the rebuild or training that `rebuild=False` put off. The notes say what was done."""
        with shown(self._progress), self._opened.writing(to_build=True) as forum:
            return upkeep.keep_up(self._opened.folder, forum, Summary())

    def remove(
        self,
        ids: str | Iterable[str] = (),
        *,
        author: str | None = None,
        ignore_missing: bool = False,
        purge: bool = True,
    ) -> int:
        """Remove questions, or all questions and replies of an `author`. Counts the questions.

        Their links and reviews go too. No `sync` or build brings them back, but `add` restores a
        question that was removed by its id. If one is unknown, none is removed, unless
        `ignore_missing`. Without `purge`, traces stay in the folder's files until `purge()`.
        """
        named = dict.fromkeys(options.names(ids))
        if author is not None and (named or not author.strip()):
            raise AskalikeError("Give either the ids of questions or the name of an author.")
        with self._opened.writing() as forum:
            try:
                if author is None:
                    return removal.remove_questions(forum, named, ignore_missing)
                return removal.remove_authors(forum, {author_key(author)}, ignore_missing)
            finally:
                # Also after an unknown id, which is what a `remove` that was cut off meets next.
                if purge:
                    purge_folder(self._opened.folder, forum)

    def purge(self) -> None:
        """Erase from every file what only removed questions held. It is quick if none wait."""
        if self._opened.read(lambda forum: forum.store.unpurged.is_due()):
            with self._opened.writing() as forum:
                purge_folder(self._opened.folder, forum)

    def refresh(
        self, ids: str | Iterable[str], *, patience: float = 60, rebuild: bool = True
    ) -> Summary:
        """Fetch these questions from their synced sites, and add, replace or remove each.

        A rate limit that lasts more than `patience` seconds is an error. `rebuild` is as in `add`.
        """
        from askalike import syncing

        return syncing.refresh(self._opened, options.names(ids), patience, rebuild)

    def drop_source(self, name: str) -> int:
        """Stop following one of several sources, and remove its questions. Their reviews wait."""
        from askalike import syncing

        with explained_os_errors(self.path):
            return syncing.drop_source(self._opened, name)

    def comment(
        self,
        event: "StrPath | Mapping[str, Any] | Event",
        *,
        dry_run: bool = False,
        patience: float = 60,
        **settings: Any,
    ) -> Comment:
        """Comment on the issue of an `issues` payload, or its file, if it is likely a duplicate.

        A later call updates that comment. `dry_run` only words it, and needs no network. Otherwise
        the token comes from the environment. `patience` is as in `refresh`, and `settings` takes
        the fields of `CommentOptions`, such as `label` and `false_alarms`.
        """
        from askalike.comments.answering import Commenter
        from askalike.comments.events import Event, read_event
        from askalike.comments.options import CommentOptions

        if not isinstance(event, Event):
            event = read_event(event if isinstance(event, Mapping) else Path(event))
        commenter = Commenter(self._opened, self.related_to_each, CommentOptions(**settings))
        return commenter.dry_run(event) if dry_run else commenter.answer(event, patience)

    def preview(self, last: int = 100, **settings: Any) -> "Preview":
        """What `comment` would have said on each of the `last` questions, when it was new."""
        from askalike.comments.options import CommentOptions
        from askalike.comments.preview import preview

        chosen, last = CommentOptions(**settings), options.in_range("last", last, most=10**9)

        replay = partial(self.replay, false_alarms=chosen.false_alarms, confirm=chosen.confirm)
        return preview(self._opened, self.sources, replay, chosen, last)

    def stats(self) -> "Stats":
        """The bot's comments on the synced sites, and what became of them, by month."""
        from askalike.comments.stats import stats

        return stats(self._opened)

    def poll_reactions(self) -> list[str]:
        """Act on new thumbs on the bot's newest comments, as `sync` does. Returns any failures."""
        from askalike import syncing

        return syncing.poll_reactions(self._opened)

    def unlink(self, id: str, related_id: str) -> bool:
        """Remove the pair's links, of either kind. False if it had none. Its review stays."""
        pair = options.pair(id, related_id)
        with self._opened.writing() as forum:
            linked = forum.store.links.has(*pair)
            forum.store.links.delete_pairs([pair])
            return linked

    def review(self, id: str, related_id: str, *, duplicate: bool, seen: writer.Seen = ...) -> None:
        """Store a moderator's verdict on a pair. It overrules a link, and teaches the next `train`.

        `seen` is the verdict that the moderator saw on the pair, or None for none. If it is given,
        a contrary verdict that they did not see stays, and raises `ReviewConflictError`.
        """
        with self._opened.writing() as forum:
            writer.put_review(forum, *options.pair(id, related_id), bool(duplicate), seen)

    def withdraw(self, id: str, related_id: str, *, seen: writer.Seen = ...) -> bool:
        """Take back the pair's review. False if it had none. `seen` is as in `review`."""
        pair = options.pair(id, related_id)
        with self._opened.writing() as forum:
            reviewed = forum.store.reviews.of_pair(*pair) is not None
            writer.put_review(forum, *pair, None, seen)
            return reviewed

    def reviews(self) -> list[Review]:
        """The newest first, with those that wait for a question to return."""
        return self._opened.read(lambda forum: forum.store.reviews.all()[::-1])

    def reviews_csv(self) -> bytes:
        """The `reviews.csv` that `export` writes, and `add` reads."""
        from askalike.exporting import reviews_file

        return self._opened.read(lambda forum: reviews_file(forum.store))

    def export(self, folder: StrPath) -> dict[str, int]:
        """Write the questions, replies, links and reviews for `build` to read, and count them."""
        from askalike.exporting import export

        with shown(self._progress):
            return self._opened.read(lambda forum: export(forum.store, Path(folder)))

    def train(
        self,
        model: str = FUSION,
        *,
        relevant: str | None = None,
        precision: float | None = None,
        false_alarms: float | None = None,
        depth: int = 10,
        vectors: StrPath | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> training.Trained:
        """Train a model on all of the links and reviews, and store it in the index.

        fusion keeps its `relevant`, and its `false_alarms` or `precision`, until they are named
        again, also through a new build. Setting one of those two needs no links, and nor do
        `nn` and `lstm`. `depth`, `vectors` and `device` are for the other models.
        """
        name, setting = full_name(model), Setting(false_alarms, precision)
        seed, depth = options.checked_seed(seed), options.in_range("depth", depth)
        kind = options.link_kind(relevant) if relevant else None
        with shown(self._progress), explained_damage(self.path), self._opened.writing() as forum:
            if name == FUSION:
                return training.train_fusion(forum, kind, depth, setting)
            labels = Labels.of(forum, kind or "duplicate", depth)
            return training.train_other(
                self._opened.folder, name, labels, seed, device, options.optional_path(vectors)
            )

    def calibrate(self, confirm: Confirm | bool = True) -> str:
        """Make `false_alarms` hold with a language model, by asking it about unlinked questions.

        That takes about 140 requests. Returns a summary.
        """
        settings = Confirm.of(confirm) or Confirm().completed()
        with shown(self._progress):
            return self._opened.read(lambda forum: calibrate(forum, settings))

    def evaluate(
        self,
        models: Models = FUSION,
        *,
        relevant: str = "duplicate",
        precision: float | None = None,
        false_alarms: float | None = None,
        depth: int = 10,
        vectors: StrPath | None = None,
        seed: int = 0,
        seeds: int = 1,
        device: str = "auto",
        retriever: str | None = None,
        baseline: str | None = None,
        own_runs: StrPath | Iterable[StrPath] = (),
        templates: Template | Iterable[Template] = (),
        qrels: StrPath | None = None,
        queries: Sources | None = None,
        tags: bool = False,
        confirm: Confirm | bool = False,
    ) -> "Evaluation":
        """Replay the forum: train each model on its past, and score it on its future.

        Questions are asked without their `tags` unless you say so, since triage adds many.
        With `qrels`, nothing is trained: the judged `queries`, which are by default the stored
        questions of those ids, search the whole index. TREC files in `own_runs` and `templates`
        join as systems, under their files' names. Every system is tested against `baseline`.
        """
        from askalike.evaluation.on_index import Plan, external_systems
        from askalike.evaluation.provenance import Provenance
        from askalike.evaluation.result import Evaluation
        from reranker.evaluation.replay import Replay
        from reranker.evaluation.systems import named

        if queries is not None and qrels is None:
            raise AskalikeError("--queries needs --qrels, which says what is relevant to each.")
        if confirm and qrels:
            raise AskalikeError("--confirm measures verdicts, which --qrels does not judge.")
        chosen = options.models(models)
        names, own = named(chosen)
        replay = Replay(
            names,
            options.link_kind(relevant),
            options.in_range("depth", depth),
            range(options.checked_seed(seed), seed + options.in_range("seeds", seeds)),
            Setting(false_alarms, precision),
            device,
            options.optional_path(vectors),
            retriever=options.retriever_name(retriever),
            own=own,
            tags=tags,
            confirm=Confirm.of(confirm),
        )
        with shown(self._progress), explained_os_errors():
            plan = Plan(replay, external_systems(own_runs, templates), baseline)
            run = (
                partial(plan.judged, self._opened, queries, Path(qrels)) if qrels else plan.replayed
            )
            flags = plan.flags(chosen, queries, qrels)
            provenance = Provenance.on_index(self.path, self.info(), **flags)
            return Evaluation(self._opened.read(run), provenance)

    def export_replay(self, folder: StrPath, *, relevant: str = "duplicate") -> dict[str, int]:
        """Write the corpus, queries and gold of `evaluate` in BEIR's layout, and count them."""
        from askalike.evaluation.on_index import export_replay

        kind = options.link_kind(relevant)
        return self._opened.read(lambda forum: export_replay(forum, kind, Path(folder)))

    def rebuild(
        self,
        *,
        encoder: StrPath | None = None,
        language: str | None = None,
        elasticsearch: str | Server | None = None,
        embedded: bool = False,
        dask: str | None = None,
    ) -> Summary:
        """Build again from the folder alone. What is not named here stays as it is.

        To drop the encoder, pass `encoder="none"`. Writes go on meanwhile, and are kept. `dask` is
        as in `build`.
        """
        folder = self._opened.folder
        with shown(self._progress), self._opened.locked(to_build=True):
            named = options.build_settings(folder, encoder, language, elasticsearch)
            return build.rebuild(folder, named | ({"server": None} if embedded else {}), dask)

    def models(self) -> list[str]:
        """The names of the models that are ready to answer."""
        return self._opened.models()

    def info(self) -> dict[str, Any]:
        """What `askalike info --json` prints."""
        return self._opened.read(lambda forum: status.describe(self._opened, forum))

    def check(self) -> list[str]:
        """Read everything, and describe each fault with its remedy. Empty if there is none."""
        with explained_os_errors(self.path):
            return status.problems(self._opened)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _search(
        self,
        model: AnyModel,
        k: int,
        depth: int | None,
        setting: Setting,
        explain: bool,
        filter: Filter | Mapping[str, Any] | None,
        retriever: str | None,
        confirm: Confirm | bool,
    ) -> Callable[[Forum], Search]:
        """Checks the arguments at once, and opens the ranker when a generation is searched."""
        [named], k, wanted = options.models([model]), options.in_range("k", k), Filter.of(filter)
        depth = max(k, TOP) if depth is None else options.in_range("depth", depth)
        request = Request(None, k, depth, options.retriever_name(retriever), setting)
        settings = Confirm.of(confirm)

        def search(forum: Forum) -> Search:
            if named == FUSION:  # Scoring reads it with the other stored models.
                return Search(request, FUSION, wanted, explain, settings)
            ranker = self._opened.ranker(forum, named)
            name = named if isinstance(named, str) else ranker.name
            if settings and not ranker.is_classified:
                raise AskalikeError(f"--confirm needs a duplicate classifier, and {name} has none.")
            return Search(replace(request, ranker=ranker), name, wanted, explain, settings)

        return search
