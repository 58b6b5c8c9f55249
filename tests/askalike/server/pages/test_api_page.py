"""The page /docs, in a real browser."""

import os
import subprocess

from tests.askalike.server.pages.scenes import SCREENS, overflow, put
from tests.askalike.server.serving import SIGNED, TOKEN

# These are the Python API's own classes, which its docstrings describe.
TRAINING = ("Trained", "Gain", "Change")


def sign_in(tab, client):
    tab.goto(f"{client.url}/docs")
    tab.get_by_role("button", name="Authorize", exact=True).click()
    tab.locator(".auth-container input").fill(TOKEN)
    tab.keyboard.press("Enter")
    tab.locator(".close-modal").click()


def tried(tab, method, path, **parameters):
    """Send the route's example. Gives the reply's status, and the command that the page shows."""
    route = tab.locator(f".opblock-{method}", has=tab.locator(f"[data-path='{path}']"))
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    for name, value in parameters.items():
        route.locator(f"[data-param-name={name}] input").fill(value)
    route.get_by_role("button", name="Execute").click()
    status = route.locator(".live-responses-table tbody .response-col_status").inner_text()
    command = route.locator(".curl-command pre").inner_text()
    route.locator(".opblock-summary-control").click()
    return status, command


def run(command):
    line = f"{command} --silent --output /dev/null --write-out '%{{http_code}}'"
    env = {"PATH": os.environ["PATH"]}
    return subprocess.run(["sh", "-c", line], env=env, capture_output=True, text=True).stdout


def test_every_route_and_field_is_described(reader):
    api = reader.get("/openapi.json").json()
    routes = {f"{verb} {p}": op for p, ops in api["paths"].items() for verb, op in ops.items()}
    fields = {
        f"{model}.{name}": field
        for model, schema in api["components"]["schemas"].items()
        for name, field in schema.get("properties", {}).items()
        if model not in TRAINING
    }
    fields |= {f"{r} {p['name']}": p for r, op in routes.items() for p in op.get("parameters", [])}
    assert [name for name, each in (routes | fields).items() if not each.get("description")] == []


def test_it_fits_a_phone_and_a_write_can_be_tried_there(tab, writer):
    tab.set_viewport_size(SCREENS["phone"])
    sign_in(tab, writer)
    assert overflow(tab) <= 0
    assert tried(tab, "put", "/questions/{id}", id="new")[0] == "200"


def test_the_examples_and_their_commands_work_for_any_id(tab, writer):
    odd = "owner/repo#7 & it's 100%?"
    put(writer, "owner/repo", "A bystander")
    sign_in(tab, writer)
    assert overflow(tab) <= 0
    assert tried(tab, "post", "/related")[0] == tried(tab, "post", "/v2/rerank")[0] == "200"

    status, add = tried(tab, "put", "/questions/{id}", id=odd)
    links = writer.get("/info").json()["links"]
    unlink = tried(tab, "delete", "/links", id=odd, related_id="1")[1]
    remove = tried(tab, "delete", "/questions/{id}", id=odd)[1]
    assert (status, run(remove), run(add)) == ("200", "404", "200")
    writer.post("/links", json={"id": odd, "related_id": 1}, headers=SIGNED).raise_for_status()
    assert (run(unlink), writer.get("/info").json()["links"]) == ("204", links)
    assert run(remove) == "204"
    assert writer.get("/questions/owner/repo").json()["title"] == "A bystander"
