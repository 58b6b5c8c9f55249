"""Finding a sentence encoder's files, and keeping a copy beside the vectors that it made."""

import hashlib
import json
import shutil
from pathlib import Path

from indexer.errors import AskalikeError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MODEL, TOKENIZER, SETTINGS = "model.onnx", "tokenizer.json", "encoder.json"
_TOKENS = 128

# The usual names of an ONNX export, fastest first.
_EXPORTS = [
    f"{folder}{name}.onnx"
    for name in ("model_quantized", "model_int8", "model_quint8_avx2", "model")
    for folder in ("onnx/", "")
]
_POOLING = "1_Pooling/config.json"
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
    folder = Path(name) if Path(name).is_dir() else _download(_ALIASES.get(name.lower(), name))
    if _export_in(folder) is None or not (folder / TOKENIZER).is_file():
        raise AskalikeError(
            f"The encoder {name} has no model.onnx or no tokenizer.json. {_OTHER_CHOICES}"
        )
    return folder


def install(source: Path, folder: Path) -> str:
    """Copy a located encoder into a new folder, and return its hash."""
    folder.mkdir()
    shutil.copyfile(_export_in(source) or source / MODEL, folder / MODEL)
    shutil.copyfile(source / TOKENIZER, folder / TOKENIZER)
    if (source / SETTINGS).is_file():
        shutil.copyfile(source / SETTINGS, folder / SETTINGS)
    else:
        settings = {"tokens": _TOKENS, "pooling": _pooling(source)}
        (folder / SETTINGS).write_text(json.dumps(settings), encoding="utf-8")
    return fingerprint(folder)


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in (MODEL, TOKENIZER, SETTINGS):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _export_in(folder: Path) -> Path | None:
    return next((folder / name for name in _EXPORTS if (folder / name).is_file()), None)


def _pooling(source: Path) -> str:
    if not (source / _POOLING).is_file():
        return "mean"
    try:
        first_token = json.loads((source / _POOLING).read_bytes()).get("pooling_mode_cls_token")
    except (ValueError, AttributeError) as error:
        raise AskalikeError(f"{source / _POOLING} is damaged: {error}.") from error
    return "first" if first_token else "mean"


def _download(repository: str) -> Path:
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(repository, TOKENIZER)
        if isinstance(cached, str) and _export_in(Path(cached).parent):
            return Path(cached).parent
        files = [file.rfilename for file in hub.model_info(repository).siblings or ()]
        export = [name for name in _EXPORTS if name in files][:1]
        for name in [*export, *([_POOLING] if _POOLING in files else [])]:
            hub.hf_hub_download(repository, name)
        return Path(hub.hf_hub_download(repository, TOKENIZER)).parent
    except Exception as error:  # The hub's client passes on its HTTP library's errors.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise AskalikeError(
            f"The encoder {repository} is not a folder, and could not be fetched from the "
            f"Hugging Face Hub: {cause}. {_OTHER_CHOICES}"
        ) from error
