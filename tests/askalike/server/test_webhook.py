import hmac
import json
import logging
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest

import askalike
from askalike.server import deliveries
from askalike.server.routes import webhook
from indexer.storage.folder import Folder
from tests.askalike.comments.tracker import (
    ANOTHER,
    OLD_TITLE,
    REWORDED,
    UNRELATED,
    fill,
    is_withdrawn,
)
from tests.askalike.forums import cli
from tests.askalike.server.serving import served, wait_until
from tests.askalike.syncing.mirror import Mirror
from tests.github_schemas import webhook_examples
from tests.stand_in import Answer

pytestmark = pytest.mark.usefixtures("quick_fits")

SECRET = "known to the site and to us"
LABEL = "possible duplicate"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that a reply comes when the work is done, however slow the machine."""
    monkeypatch.setattr(deliveries, "log", logging.getLogger("within caplog's reach"))
    monkeypatch.setattr(webhook, "REPLY_SECONDS", 60)


@contextmanager
def hooked(site, tmp_path, **chosen):
    """A client of a server that follows the site, with its index as `mirror`."""
    fill(site)
    (mirror := Mirror(site, tmp_path / "index")).sync()
    with served(mirror.path, **{"webhook_secret": SECRET, "comment": True} | chosen) as client:
        client.mirror = mirror
        yield client


def deliver(client, payload, secret=SECRET, header="X-Hub-Signature-256", **headers):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    headers[header] = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
    return client.post("/webhook", content=body, headers=headers)


def is_idle(client):
    return 'askalike_load{lane="webhooks"} 0.0' in client.get("/metrics").text


def hook_up(gitea, client, content_type):
    config = {"url": f"{client.url}/webhook", "content_type": content_type, "secret": SECRET}
    hook = {"type": "gitea", "active": True, "events": ["issues", "issue_comment"]}
    gitea.api("POST", "/hooks", hook | {"config": config})


def test_a_real_gitea_keeps_the_index_current_and_a_reworded_issue_gets_one_comment(
    gitea, tmp_path, monkeypatch
):
    gitea.gitea.new_user(name := f"bot-{gitea.name[-8:]}")
    bot = gitea.gitea.new_token(name, ["write:issue", "read:user"])
    gitea.api("PUT", f"/collaborators/{name}", {"permission": "write"})
    gitea.api("POST", "/labels", {"name": LABEL, "color": "#336699"})
    monkeypatch.setenv("GITEA_TOKEN", bot)

    def labels():
        return [label["name"] for label in gitea.api("GET", f"/issues/{reworded}/labels")]

    with hooked(gitea, tmp_path, label=LABEL, answer_staff=True) as client:
        mirror = client.mirror
        hook_up(gitea, client, "json")
        unrelated, reworded = gitea.open(*UNRELATED), gitea.open(*REWORDED)
        wait_until(lambda: gitea.comments(reworded))
        [comment] = gitea.comments(reworded)
        assert f"[#1 {OLD_TITLE}]({gitea.url}/issues/1)" in comment and labels() == [LABEL]

        gitea.comment(reworded, comment)
        gitea.edit(reworded, title="Which oven gloves?", body="Mine have a hole in the thumb.")
        wait_until(lambda: is_withdrawn(gitea.comments(reworded)[0]) and not labels())
        assert gitea.comments(reworded)[1:] == [comment]

        gitea.comment(2, "Grind finer.")
        gitea.close(3)
        gitea.delete(4)
        wait_until(lambda: mirror[2].replies and mirror[3].closed and "4" not in mirror.questions())
        wait_until(lambda: not mirror[reworded].tags and is_idle(client))
    assert gitea.comments(unrelated) == []
    assert (mirror[reworded].replies, mirror.links()) == ((), [])
    mirror.assert_fresh()


def test_gitea_may_send_a_form_and_a_label_that_it_lacks_is_named(gitea, tmp_path, caplog):
    with hooked(gitea, tmp_path, label=LABEL, answer_staff=True) as client:
        hook_up(gitea, client, "form")
        number = gitea.open("1+1 & 50% café")
        wait_until(lambda: str(number) in client.mirror.questions())
        gitea.open(*REWORDED)
        wait_until(lambda: "no label 'possible duplicate'. Create it" in caplog.text)


def test_repeated_and_out_of_order_deliveries_do_no_harm(github, tmp_path):
    with hooked(github, tmp_path, read_token="needed-by-others") as client:
        events = [github.event(number := github.open(*ANOTHER))]
        github.edit(number, title=REWORDED[0], body=REWORDED[1])
        events += [github.event(number, "edited"), github.event(5), github.event(5, "deleted")]
        github.delete(5)
        said = [deliver(client, event).json()["detail"] for event in [*events[::-1], *events]]
    assert said[0].startswith("Question 5: removed.")
    assert said[2] == f"Question {number}: added. The comment was posted."
    assert all("unchanged. Nothing written." in each for each in [said[1], *said[3:]])
    [comment] = github.comments(number)
    assert OLD_TITLE in comment
    client.mirror.assert_fresh()


def test_a_discourse_topic_gets_one_reply_which_follows_its_edits(discourse, tmp_path):
    def told(key, name, **more):
        headers = {"header": "X-Discourse-Event-Signature", "X-Discourse-Event": name}
        return deliver(client, discourse.event(key, name), **headers | more)

    def ours():
        return [post["raw"] for post in posts if post.get("raw") and not post.get("deleted_at")]

    with hooked(discourse, tmp_path) as client:
        unrelated, key = discourse.open(*UNRELATED), discourse.open(*REWORDED)
        posts = discourse.topics[key]["posts"]
        assert told(key, "topic_created", secret="a guess").status_code == 401
        assert "No older question" in told(unrelated, "topic_created").text
        said = [told(key, name).text for name in ("post_created", "topic_created", "post_created")]
        assert ["was posted" in each for each in said] == [True, False, False]
        [reply] = ours()
        assert f"[quote]\n- [#1 {OLD_TITLE}]({discourse.url}/t/1)" in reply

        discourse.comment(key, "Of a run that raced", raw=reply, yours=True)
        discourse.comment(key, "", raw=None, yours=True, post_type=3, action_code="pinned.enabled")
        discourse.edit(key, title="Which oven gloves?")
        discourse.edit_comment(posts[0], "Mine have a hole in the thumb.")
        told(key, "post_edited")
        assert list(map(is_withdrawn, ours())) == [True]

        discourse.edit(2, visible=False)
        assert "removed" in told(2, "topic_visible_status_updated").text
    assert (client.mirror[key].replies, client.mirror.links()) == ((), [])
    client.mirror.assert_fresh()


def test_on_discourse_like_topics_each_get_a_reply_and_a_deleted_one_stays_away(
    discourse, tmp_path
):
    def told(key, name):
        headers = {"header": "X-Discourse-Event-Signature", "X-Discourse-Event": name}
        return deliver(client, discourse.event(key, name), **headers).text

    (tmp_path / "same.md").write_text(
        "{{ hits | sort(attribute='link') | map(attribute='link') | first }}"
    )
    discourse.key_is_staff = False
    with hooked(discourse, tmp_path, template=str(tmp_path / "same.md")) as client:
        keys = [discourse.open(*REWORDED) for _ in range(2)]
        assert "was posted" in told(keys[1], "topic_created")
        assert "was posted" in told(keys[0], "topic_created")
        discourse.topics[keys[0]]["posts"].pop()
        assert "Nothing written" in told(keys[0], "post_edited")


def test_the_server_is_steered_and_withdraws_a_comment_that_got_a_thumbs_down(
    github, tmp_path, monkeypatch
):
    monkeypatch.setattr(deliveries, "POLL_SECONDS", 0.1)
    with hooked(github, tmp_path, skip_labels=("epic",)) as client:
        github.label(skipped := github.open(*ANOTHER), "epic")
        assert "is skipped" in deliver(client, github.event(skipped)).text
        deliver(client, github.event(number := github.open(*REWORDED)))
        deliver(client, github.event(number, "labeled"))
        github.react(github.threads[number]["comments"][0]["key"], "THUMBS_DOWN", "asker")
        wait_until(lambda: is_withdrawn(github.comments(number)[0]))


def test_each_of_several_sources_delivers_under_its_own_ids(github, discourse, tmp_path):
    fill(discourse, 5)
    askalike.sync([github.url, discourse.url], tmp_path / "index", encoder=None)
    with served(tmp_path / "index", webhook_secret=SECRET, comment=True, label=LABEL) as client:
        github.now = discourse.now
        said = deliver(client, github.event(github.open(OLD_TITLE, REWORDED[1]))).json()["detail"]
        assert said == f"Question {github.name}#1: added. The comment was posted."
        assert f"({discourse.url}/t/1)" in github.comments(1)[0]
        headers = {"header": "X-Discourse-Event-Signature", "X-Discourse-Event": "topic_created"}
        event = discourse.event(discourse.open(*UNRELATED), "topic_created")
        assert "#6: added." in deliver(client, event, **headers).text


def test_only_a_signed_delivery_about_this_repository_is_acted_on(github, tmp_path):
    with hooked(github, tmp_path, comment=False) as client:
        event = github.event(number := github.open(*REWORDED))
        github.requests.clear()
        assert deliver(client, event, secret="a guess").status_code == 401
        assert client.post("/webhook", json=event).status_code == 401
        odd = {"X-Hub-Signature-256": b"sha256=\xe9"}
        assert client.post("/webhook", json=event, headers=odd).status_code == 401
        for bad in (b"{", [], {"issue": {"number": "1/../2"}}):
            assert deliver(client, bad).status_code == 422
        assert deliver(client, event, **{"X-Discourse-Event": "ping"}).status_code == 422
        elsewhere = event | {"repository": {"html_url": f"{github.root}/owner/other"}}
        for other in (webhook_examples("ping")[0], webhook_examples("pull_request")[0], elsewhere):
            assert deliver(client, other).json()["detail"].startswith("Ignored.")
        assert github.requests == []

        form = urlencode({"payload": json.dumps(event)}).encode()
        assert deliver(client, form).json() == {"detail": f"Question {number}: added."}
        assert github.comments(number) == []


def test_a_delivery_outlasts_a_busy_index_and_a_rate_limit_but_not_a_refusal(
    github, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(deliveries, "PAUSES", [0.05] * 1000)
    with hooked(github, tmp_path) as client:
        github.before = lambda request: Answer(401, {"message": "Bad credentials"})
        refused = deliver(client, github.event(1))
        assert refused.status_code == 503 and github.root not in refused.text
        assert "Renew GH_ENTERPRISE_TOKEN" in caplog.text

        asked, limit = [], [Answer(429, {"message": "Slow down"}, {"Retry-After": "1"})]
        github.before = lambda request: asked.append(time.monotonic()) or (limit and limit.pop())
        monkeypatch.setattr(webhook, "REPLY_SECONDS", 0)
        with Folder(client.mirror.path).writing():
            number = github.open(*REWORDED)
            assert deliver(client, github.event(number)).status_code == 202
            wait_until(lambda: "Another" in caplog.text)
        wait_until(lambda: github.comments(number))
        assert asked[1] - asked[0] >= 1


def test_an_accepted_delivery_is_handled_once_after_a_restart(
    github, tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(webhook, "REPLY_SECONDS", 0)
    with hooked(github, tmp_path) as client:
        mirror, number = client.mirror, github.open(*REWORDED)
        github.before = lambda request: Answer(429, {"message": "Slow"}, {"Retry-After": "3000"})
        assert deliver(client, github.event(number)).status_code == 202
        [file] = (mirror.path / "deliveries").glob("*.json")
        assert REWORDED[0] not in file.read_text()
        wait_until(lambda: "waits 300" in caplog.text)
    assert str(number) not in mirror.questions()
    github.before = lambda request: None
    with served(mirror.path, webhook_secret=SECRET, comment=True) as client:
        wait_until(lambda: is_idle(client))
        assert 'askalike_comments_total{action="posted"} 1.0' in client.get("/metrics").text
    assert f"Question {number}: added. The comment was posted." in caplog.text
    assert (len(github.comments(number)), file.exists()) == (1, False)


def test_a_delivery_that_a_wrong_token_failed_is_tried_again_at_the_next_start(github, tmp_path):
    with hooked(github, tmp_path) as client:
        mirror, number = client.mirror, github.open(*REWORDED)
        github.before = lambda request: Answer(401, {"message": "Bad credentials"})
        assert deliver(client, github.event(number)).status_code == 503
    (mirror.path / "deliveries" / "damaged.json").write_text("{")
    github.before = lambda request: None
    with served(mirror.path, webhook_secret=SECRET) as client:
        wait_until(lambda: str(number) in mirror.questions())


def test_webhooks_are_off_without_a_secret(reader):
    reply = deliver(reader, {}, secret="")
    assert reply.status_code == 403 and "ASKALIKE_WEBHOOK_SECRET" in reply.text


@pytest.mark.parametrize(
    ("secret", "flags", "cause"),
    [
        ("", ["--comment"], "Set ASKALIKE_WEBHOOK_SECRET"),
        (SECRET, ["--label", LABEL], "--label needs --comment"),
        (SECRET, ["--false-alarms", 0], "--false-alarms needs --comment"),
        (SECRET, ["--skip-label", "epic"], "--skip-label needs --comment"),
        (SECRET, [], "follows no site"),
    ],
)
def test_a_server_that_could_not_act_does_not_start(sample, monkeypatch, secret, flags, cause):
    monkeypatch.setenv("ASKALIKE_WEBHOOK_SECRET", secret)
    result = cli("serve", "--index", sample, "--port", 0, *flags)
    assert result.exit_code == 1 and cause in result.stderr
