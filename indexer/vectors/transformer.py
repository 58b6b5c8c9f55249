"""Running an ONNX transformer, so that no text's result depends on the texts beside it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.errors import AskalikeError
from indexer.vectors import model_files
from indexer.workers import cores, on_every_core

# No token is longer on average, so the rest of a text need not be read.
CHARACTERS_PER_TOKEN = 12
_BATCH_TOKENS = {"CPUExecutionProvider": 384, "CUDAExecutionProvider": 32_768}
_FEW, _SHORT = 8, 64


class Transformer:
    """It is loaded at first use. `label` names it in errors. By default its first output counts."""

    def __init__(self, folder: Path, tokens: int, label: str, output: str | None = None) -> None:
        self._folder, self._tokens, self._label = folder, tokens, label
        self._export = model_files.export_in(folder) or folder / model_files.MODEL
        self._outputs = [output] if output else None

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_buffer((self._folder / model_files.TOKENIZER).read_bytes())
        except ValueError as error:
            raise self.unusable(error) from error
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._tokens)
        return tokenizer

    def run(self, texts: Sequence[Any], finish: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        """A row for each tokenised text. `finish` makes the rows of a batch's output."""
        # A short text gains little from a second core, so there a question's title takes that one.
        if len(texts) <= _FEW and cores() > (2 if max(map(len, texts)) <= _SHORT else 1):
            return np.concatenate([finish(self._run(self._wide_session, [t])) for t in texts])
        # One batch on each core is faster than every core on one batch.
        session = self._narrow_session
        budget = 1 if self._scales_by_batch else _BATCH_TOKENS[session.get_providers()[0]]
        batches = list(_batches(texts, budget))
        parts = on_every_core(
            lambda places: finish(self._run(session, [texts[at] for at in places])), batches
        )
        return np.concatenate(parts)[np.argsort(np.concatenate(batches))]

    def unusable(self, cause: object) -> AskalikeError:
        return AskalikeError(
            f"{self._label} can't be run: {cause}. It must be an ONNX export of a "
            "sentence-transformers model, with its tokenizer.json."
        )

    def _run(self, session: Any, texts: Sequence[Any]) -> Any:
        ids = np.array([text.ids or [0] for text in texts], np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([text.type_ids or [0] for text in texts], np.int64),
            "position_ids": np.ones_like(ids).cumsum(axis=1) - 1,
        }
        try:
            inputs = {each.name: given[each.name] for each in session.get_inputs()}
            return session.run(self._outputs, inputs)[0]
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            raise self.unusable(error) from error

    @cached_property
    def _scales_by_batch(self) -> bool:
        """An int8 model rounds its activations by the largest of the whole batch."""
        return bool(model_files.found_in(self._export, rb"DynamicQuantize"))

    @cached_property
    def _wide_session(self) -> Any:
        return self._session(threads=min(cores(), 4))

    @cached_property
    def _narrow_session(self) -> Any:
        return self._session(threads=1)

    def _session(self, threads: int) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.force_spinning_stop", "1")
        available = onnxruntime.get_available_providers()
        providers = [name for name in reversed(_BATCH_TOKENS) if name in available]
        try:
            return onnxruntime.InferenceSession(str(self._export), options, providers=providers)
        except Exception as error:
            raise self.unusable(error) from error


def _batches(texts: Sequence[Any], budget: int) -> Iterator[list[int]]:
    """Places of texts of one length, so that nothing is padded."""
    by_length: dict[int, list[int]] = {}
    for at, text in enumerate(texts):
        by_length.setdefault(max(len(text), 1), []).append(at)
    for length, places in by_length.items():
        size = max(1, budget // length)
        yield from (places[start : start + size] for start in range(0, len(places), size))
