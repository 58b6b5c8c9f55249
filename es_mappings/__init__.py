"""The settings, analyzer and mappings of a forum's index on Elasticsearch or OpenSearch.

Questions arrive already stemmed, so the analyzer only splits at spaces. Servers' own stemmers and
stop lists differ by product and version, and would rank differently from the embedded engine.
"""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

# Stored with each index. Raise it when the mappings or the stems change.
FORMAT_VERSION = 2


def index_body(shards: int, replicas: int | None, meta: Mapping[str, Any]) -> dict[str, Any]:
    """The request that creates an index. With no `replicas`, it has one if a second node exists."""
    settings, mappings = _read("settings.json"), _read("mappings.json")
    settings["index"]["number_of_shards"] = shards
    if replicas is None:
        settings["index"]["auto_expand_replicas"] = "0-1"
    else:
        settings["index"]["number_of_replicas"] = replicas
    mappings["_meta"] = {**meta, "format": FORMAT_VERSION}
    return {"settings": settings, "mappings": mappings}


def without_managed_settings(body: dict[str, Any]) -> dict[str, Any]:
    """The same request, with only the settings that Elastic Cloud Serverless takes."""
    index = body["settings"]["index"]
    return body | {"settings": {"index": {key: index[key] for key in ("similarity", "analysis")}}}


def _read(name: str) -> Any:
    return json.loads(files(__name__).joinpath(name).read_bytes())
