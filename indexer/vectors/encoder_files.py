"""Finding a sentence encoder's files, and keeping a copy beside the vectors that it made."""

import hashlib
import json
import shutil
from pathlib import Path

import safetensors.numpy

from indexer.errors import AskalikeError
from indexer.vectors import model_files, sentence_config
from indexer.vectors.model_files import MODEL, TOKENIZER

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_EXPORT = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
SETTINGS, LAYERS = "encoder.json", "layers.safetensors"

# Of a long question, the default encoder loses nothing by reading so many tokens of its gist.
_BRIEF = {"tokens": 64, "gist": True}
_ALIASES = {
    "all-minilm-l6-v2": DEFAULT_ENCODER,
    "sentence-transformers/all-minilm-l6-v2": DEFAULT_ENCODER,
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
_OTHER_CHOICES = (
    "Pass --encoder FOLDER with an ONNX model and its tokenizer.json, "
    "or --encoder none to go without one."
)


def locate(name: str) -> Path | None:
    """The folder of the encoder with this name, downloaded if need be. None for `none`."""
    if name.lower() == "none":
        return None
    name = name if Path(name).is_dir() else _ALIASES.get(name.lower(), name)
    return model_files.locate(name, "encoder", _OTHER_CHOICES, is_bare=name == DEFAULT_ENCODER)


def is_default(export: Path) -> bool:
    """By its content, so that a copy in a folder is treated alike."""
    with export.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == _DEFAULT_EXPORT


def install(source: Path, folder: Path, briefly: bool = False) -> str:
    """Copy a located encoder, or an installed one, into a new folder, and return its hash.

    The default one may be set to read `briefly`. An installed one goes on reading as it did, so
    that its stored vectors hold.
    """
    export = model_files.export_in(source) or source / MODEL
    folder.mkdir()
    if (source / SETTINGS).is_file():
        for name in (SETTINGS, *_further_files(source)):
            shutil.copyfile(source / name, folder / name)
    else:
        settings, layers = sentence_config.read(source, export)
        settings |= _BRIEF if briefly and is_default(export) else {}
        for name in (weights := model_files.weight_files(export)):
            if name in (MODEL, TOKENIZER, SETTINGS, LAYERS) or not export.with_name(name).is_file():
                raise AskalikeError(f"{export} needs its weights beside it, in {name}.")
            shutil.copyfile(export.with_name(name), folder / name)
        if layers:
            (folder / LAYERS).write_bytes(safetensors.numpy.save(layers))
        if further := [*weights, *([LAYERS] if layers else [])]:
            settings["files"] = further
        (folder / SETTINGS).write_text(json.dumps(settings), encoding="utf-8")
    shutil.copyfile(export, folder / MODEL)
    shutil.copyfile(source / TOKENIZER, folder / TOKENIZER)
    return fingerprint(folder)


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in (MODEL, TOKENIZER, SETTINGS, *_further_files(folder)):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _further_files(folder: Path) -> list[str]:
    """Names are looked up and never opened, so none can lead out of the folder."""
    try:
        named = str(model_files.config(folder / SETTINGS).get("files"))
    except AskalikeError:  # The hash tells of the damage.
        return []
    return sorted(path.name for path in folder.iterdir() if repr(path.name) in named)
