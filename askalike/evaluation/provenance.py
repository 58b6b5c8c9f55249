"""All that is needed to repeat an evaluation."""

import hashlib
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Provenance:
    """`flags` follow the command's first `words`, by name. `inputs` describes what it read."""

    flags: Mapping[str, object]
    inputs: Mapping[str, str]
    words: Sequence[str] = ("evaluate",)
    date: datetime = field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def on_index(cls, folder: Path, info: Mapping[str, Any], **flags: object) -> Self:
        """The index's own rate of false alarms is written out, since `train` may change it."""
        is_replay = "relevant" in flags
        if is_replay and flags["false_alarms"] is None and flags["precision"] is None:
            setting = "precision" if info["fusion"]["false_alarms"] is None else "false_alarms"
            flags[setting] = info["fusion"][setting]
        links, encoder, changed = info["links"], info["encoder"], info["changed_since_build"]
        inputs = {
            "Index": str(folder),
            "Built": info["built"],
            "Questions": f"{info['questions']:,}, with {changed:,} changed since the build",
            "Language": info["language"],
            "Engine": info["engine"],
            "Labels": f"{links['duplicate']:,} duplicate links, {links['linked']:,} other links "
            f"and {sum(info['reviews'].values()):,} reviews",
            "Encoder": f"{encoder['name']} ({encoder['hash']})" if encoder else "none",
        }
        return cls({"index": folder, **flags}, inputs | _digests(flags.values()))

    @classmethod
    def on_files(cls, **flags: object) -> Self:
        return cls(flags, _digests(flags.values()))

    @classmethod
    def on_runs(cls, files: Sequence[Path], **flags: object) -> Self:
        """That of `askalike compare`, whose `files` are the gold and the runs."""
        return cls(flags, _digests(files), ("compare", *map(str, files)))

    def on_collection(self, folder: Path, corpus: Path, **building: object) -> Self:
        """For a run whose index was built from the folder, and is gone."""
        flags = {"collection": folder, **building, **self.flags, "index": None, "queries": None}
        inputs = {**self.inputs, "Index": f"{folder}, indexed for this run", **_digests([corpus])}
        return replace(self, flags=flags, inputs=inputs)

    @property
    def command(self) -> str:
        words = ["askalike", *self.words]
        for name, values in self.flags.items():
            for value in _each(values):
                flag = f"--{name.replace('_', '-')}"
                words += [flag] if value is True else [flag, _typed(value)]
        return shlex.join(words)

    @property
    def version(self) -> str:
        return metadata.version("askalike")


def _each(values: object) -> Iterator[object]:
    """A list is a flag that is repeated."""
    listed = values if isinstance(values, list) else [values]
    return (value for value in listed if value is not None and value is not False)


def _typed(value: object) -> str:
    if not callable(value):
        return str(value)
    file = getattr(getattr(value, "__code__", None), "co_filename", "FILE.py")
    return f"{file}:{getattr(value, '__name__', 'FUNCTION')}"


def _digests(given: Iterable[object]) -> dict[str, str]:
    digests = {}
    for path in (value for values in given for value in _each(values)):
        # A pipe can't be read twice.
        if isinstance(path, Path) and path.is_file():
            with path.open("rb") as file:
                digests[str(path)] = f"SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
    return digests
