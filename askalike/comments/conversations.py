"""Reading and writing the posts below a question, on each kind of site. Nothing here closes one."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote

from askalike.comments.policy import addresses_in
from indexer.batches import batched
from indexer.errors import AskalikeError
from indexer.sources.formats.authors import is_staff
from indexer.sources.sites.github import login_of
from indexer.sources.sites.interface import Json, Site

_ACTOR = "{ __typename login }"
_REACTIONS = "nodes { content createdAt user { login } }"
_THUMBS = {"THUMBS_UP": True, "+1": True, "THUMBS_DOWN": False, "-1": False}
_AT_ONCE = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Post:
    """`id` is for writing to it, and `key` for reading its votes. A maintainer may hide it.

    `staff` is what the post itself shows. `Conversations.staff` may know of more.
    """

    id: int
    key: str
    author: str
    text: str
    created: datetime
    staff: bool = False
    hidden: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    """A question's replies, oldest first, and the state that bears on feedback.

    `closed_as` is the address of the original that it was closed as a duplicate of, and `cited`
    has those of its links' targets and of a sub-issue's parent.
    """

    number: str
    asker: str
    posts: Sequence[Post]
    labels: Collection[str] = ()
    closed: datetime | None = None
    closed_as: str | None = None
    cited: Sequence[str] = ()


class Vote(NamedTuple):
    """A thumbs-up, which `agrees`, or a thumbs-down."""

    author: str
    agrees: bool
    created: datetime


class Deletion(NamedTuple):
    """A trace of a comment by `author` that is no longer there."""

    author: str
    created: datetime


class Conversations(Protocol):
    """`polled` is the number of comments whose votes a sync reads each time."""

    polled: int

    @property
    def login(self) -> str | None:
        """The account of the token, if there is one."""

    def read(self, number: str, content: Json) -> Conversation:
        """`content` is the question's thread, as the site's `fetch` gave it."""

    def staff(self, logins: Collection[str]) -> set[str]: ...

    def votes(self, keys: Sequence[str]) -> dict[str, list[Vote]]:
        """Sites neither announce a reaction nor date a question by it, so these are asked for."""

    def deletions(self, numbers: Sequence[str]) -> dict[str, list[Deletion]]: ...

    def label_removed(self, number: str, name: str) -> datetime | None:
        """When a person took the label off, if that is the last that happened to it."""

    def post(self, number: str, text: str) -> None: ...

    def update(self, post: Post, text: str) -> None: ...

    def delete(self, post: Post) -> None:
        """One that is already gone is no failure."""

    def set_label(self, number: str, name: str, wanted: bool) -> None: ...


class _Issues:
    """The REST calls that GitHub and Gitea share."""

    def __init__(self, site: Any) -> None:
        self._site, self._client, self._api = site, site.client, f"{site.api}/issues"

    def post(self, number: str, text: str) -> None:
        """A deleted comment must leave a trace, or the next edit would bring it back.

        GitHub's timeline keeps one for an app's comment. Any other account leaves a reaction on
        the issue, which only it can take back.
        """
        made = self._client.send("POST", f"{self._api}/{number}/comments", {"body": text}).body
        if made["user"].get("type") != "Bot":
            path = f"{self._api}/{number}/reactions"
            self._client.send("POST", path, {"content": "eyes"}, accept=[403], repeatable=True)

    def update(self, post: Post, text: str) -> None:
        self._client.send("PATCH", f"{self._api}/comments/{post.id}", {"body": text})

    def delete(self, post: Post) -> None:
        self._client.send("DELETE", f"{self._api}/comments/{post.id}", accept=[404])

    def _add_label(self, number: str, name: str) -> Any:
        path = f"{self._api}/{number}/labels"
        return self._client.send("POST", path, {"labels": [name]}, repeatable=True).body

    def _remove_label(self, number: str, key: str) -> None:
        path = f"{self._api}/{number}/labels/{quote(key, safe='')}"
        self._client.send("DELETE", path, accept=[404])


class GitHubIssues(_Issues):
    polled = 100

    @cached_property
    def login(self) -> str | None:
        """A workflow's token may not ask the REST API who it is."""
        return str(self._site.ask("query { viewer { login } }", {})["viewer"]["login"])

    def read(self, number: str, content: Json) -> Conversation:
        posts = [
            Post(
                id=int(comment["fullDatabaseId"]),
                key=comment["id"],
                author=login_of(comment["author"]),
                text=comment["body"],
                created=datetime.fromisoformat(comment["createdAt"]),
                staff=is_staff(comment["authorAssociation"]),
                hidden=bool(comment["minimizedReason"]),
            )
            for comment in content["comments"]["nodes"]
            # A discussion's comments have none, and it gets no comment from us.
            if "fullDatabaseId" in comment
        ]
        closed = datetime.fromisoformat(content["closedAt"]) if content["closed"] else None
        return Conversation(
            number=number,
            asker=login_of(content["author"]),
            posts=posts,
            labels=[label["name"] for label in content["labels"]["nodes"]],
            closed=closed,
            closed_as=(content.get("duplicateOf") or {}).get("url"),
            cited=addresses_in(f"{content['body']} {(content.get('parent') or {}).get('url')}"),
        )

    def staff(self, logins: Collection[str]) -> set[str]:
        """Those who can be assigned an issue. This also finds an organisation's private members."""
        found: set[str] = set()
        for batch in batched(sorted(logins), _AT_ONCE):
            variables = {f"user{at}": login for at, login in enumerate(batch)}
            selection = " ".join(
                f"{name}: assignableUsers(query: ${name}, first: 100) {{ nodes {{ login }} }}"
                for name in variables
            )
            lists = self._site.about_repository(selection, **variables).values()
            found.update(user["login"] for users in lists for user in users["nodes"])
        return found.intersection(logins)

    def votes(self, keys: Sequence[str]) -> dict[str, list[Vote]]:
        query = (
            "query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { id "
            f"reactions(first: 100) {{ {_REACTIONS} }} }} }} }}"
        )
        return {
            comment["id"]: _votes(comment["reactions"]["nodes"], "createdAt")
            for batch in batched(keys, self.polled)
            for comment in filter(None, self._site.ask(query, {"ids": batch})["nodes"])
        }

    def deletions(self, numbers: Sequence[str]) -> dict[str, list[Deletion]]:
        fields = (
            f"reactions(content: EYES, first: 100) {{ {_REACTIONS} }} "
            "timelineItems(itemTypes: [COMMENT_DELETED_EVENT], first: 100) { nodes { "
            f"... on CommentDeletedEvent {{ createdAt user: deletedCommentAuthor {_ACTOR} }} }} }}"
        )
        return {
            number: [
                Deletion(login_of(trace["user"]), datetime.fromisoformat(trace["createdAt"]))
                for trace in (*issue["reactions"]["nodes"], *issue["timelineItems"]["nodes"])
                if trace
            ]
            for number, issue in self._issues(numbers, fields)
        }

    def label_removed(self, number: str, name: str) -> datetime | None:
        fields = (
            "timelineItems(itemTypes: [LABELED_EVENT, UNLABELED_EVENT], last: 100) { nodes { "
            "... on LabeledEvent { label { name } } "
            f"... on UnlabeledEvent {{ label {{ name }} createdAt actor {_ACTOR} }} }} }}"
        )
        events = [
            event
            for _, issue in self._issues([number], fields)
            for event in issue["timelineItems"]["nodes"]
            if event and event["label"]["name"].casefold() == name.casefold()
        ]
        is_removed = events and (events[-1].get("actor") or {}).get("__typename") == "User"
        return datetime.fromisoformat(events[-1]["createdAt"]) if is_removed else None

    def set_label(self, number: str, name: str, wanted: bool) -> None:
        (self._add_label if wanted else self._remove_label)(number, name)

    def _issues(self, numbers: Sequence[str], fields: str) -> Iterator[tuple[str, Json]]:
        for batch in batched(numbers, _AT_ONCE):
            selection = " ".join(f"issue{n}: issue(number: {n}) {{ ...part }}" for n in batch)
            found = self._site.about_repository(selection, f"fragment part on Issue {{ {fields} }}")
            yield from ((n, found[f"issue{n}"]) for n in batch if found[f"issue{n}"])


class GiteaIssues(_Issues):
    # Each costs a request.
    polled = 5

    @cached_property
    def login(self) -> str | None:
        if not self._client.credentials.headers:
            return None
        # A token that is only for syncing may lack the scope read:user.
        return self._client.send("GET", "/user", accept=[403]).body.get("login") or None

    def read(self, number: str, content: Json) -> Conversation:
        posts = [
            Post(
                id=comment["id"],
                key=str(comment["id"]),
                author=login_of(comment["user"]),
                text=comment["body"],
                created=datetime.fromisoformat(comment["created_at"]),
                staff=is_staff(comment["author_association"]),
            )
            for comment in content["comments"]
        ]
        labels = [label["name"] for label in content["labels"]]
        return Conversation(
            number=number,
            asker=login_of(content["user"]),
            posts=posts,
            labels=labels,
            cited=addresses_in(content["body"]),
        )

    def staff(self, logins: Collection[str]) -> set[str]:
        return set(filter(self._site.is_staff, logins))

    def votes(self, keys: Sequence[str]) -> dict[str, list[Vote]]:
        return {key: _votes(self._list(f"comments/{key}/reactions"), "created_at") for key in keys}

    def deletions(self, numbers: Sequence[str]) -> dict[str, list[Deletion]]:
        return {
            number: [
                Deletion(login_of(each["user"]), datetime.fromisoformat(each["created_at"]))
                for each in self._list(f"{number}/reactions")
                if each["content"] == "eyes"
            ]
            for number in numbers
        }

    def label_removed(self, number: str, name: str) -> datetime | None:
        last: Json = {}
        for page in count(1):
            if not (events := self._list(f"{number}/timeline", page=page, limit=50)):
                break
            last = [last, *(e for e in events if (e["label"] or {}).get("name") == name)][-1]
        # Adding a label has the body "1". Gitea numbers its own accounts below 0.
        is_removed = last and not last["body"] and last["user"]["id"] > 0
        return datetime.fromisoformat(last["created_at"]) if is_removed else None

    def set_label(self, number: str, name: str, wanted: bool) -> None:
        if not wanted:
            for label in self._list(f"{number}/labels"):
                if label["name"] == name:
                    self._remove_label(number, str(label["id"]))
        # Gitea passes over a name that it does not know.
        elif not any(label["name"] == name for label in self._add_label(number, name)):
            raise AskalikeError(f"The repository has no label {name!r}. Create it there first.")

    def _list(self, path: str, **query: object) -> list[Json]:
        """Gitea writes an empty list as null."""
        response = self._client.send("GET", f"{self._api}/{path}", query=query, accept=[200, 404])
        return list(response.body or ()) if response.status == 200 else []


class DiscourseTopics:
    """A forum has no thumbs-down and no labels, and shows a deleted post only to its staff."""

    polled = 0

    def __init__(self, site: Any) -> None:
        self._site = site
        # A post says whether it is the key's own, so that stands in for the account's name.
        self.login = "the key's user" if site.client.credentials.headers else None

    def read(self, number: str, content: Json) -> Conversation:
        posts = [
            Post(
                id=post["id"],
                key=str(post["id"]),
                author=self.login if self.login and post.get("yours") else post.get("username", ""),
                text=post.get("raw") or "",
                created=datetime.fromisoformat(post["created_at"]),
                staff=bool(post.get("staff")),
                hidden=bool(post.get("hidden")),
            )
            for post in self._site.posts(number)
            if not post.get("deleted_at")
        ]
        asker, asked = (posts[0].author, posts[0].text) if posts else ("", "")
        return Conversation(number=number, asker=asker, posts=posts[1:], cited=addresses_in(asked))

    def staff(self, logins: Collection[str]) -> set[str]:
        return set()

    def votes(self, keys: Sequence[str]) -> dict[str, list[Vote]]:
        return {}

    def deletions(self, numbers: Sequence[str]) -> dict[str, list[Deletion]]:
        return {}

    def label_removed(self, number: str, name: str) -> datetime | None:
        return None

    def post(self, number: str, text: str) -> None:
        post = {"topic_id": int(number), "raw": text}
        if self._site.client.send("POST", "/posts.json", post).body.get("action") == "enqueued":
            raise AskalikeError(
                "The comment waits for a moderator's approval, where it can't be found or updated. "
                "Raise the trust level of DISCOURSE_API_USERNAME."
            )

    def update(self, post: Post, text: str) -> None:
        self._site.client.send("PUT", f"/posts/{post.id}.json", {"post": {"raw": text}})

    def delete(self, post: Post) -> None:
        # The reply to this is empty, where the client expects JSON.
        self._site.client.send("DELETE", f"/posts/{post.id}.json", accept=[200, 404])

    def set_label(self, number: str, name: str, wanted: bool) -> None:
        pass


BY_SITE: dict[str, Callable[[Site], Conversations]] = {
    "github": GitHubIssues,
    "gitea": GiteaIssues,
    "discourse": DiscourseTopics,
}


def check_writable(site: Site) -> None:
    if site.name not in BY_SITE:
        raise AskalikeError(f"askalike comments on {', '.join(BY_SITE)}, not on {site.name}.")
    if not site.client.credentials.headers:
        raise AskalikeError(f"To comment on {site.url}, set {site.client.credentials.variables}.")


def _votes(reactions: list[Json], date_key: str) -> list[Vote]:
    return [
        Vote(login_of(each["user"]), agrees, datetime.fromisoformat(each[date_key]))
        for each in filter(None, reactions)
        if (agrees := _THUMBS.get(each["content"])) is not None
    ]
