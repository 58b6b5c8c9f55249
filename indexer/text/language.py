"""Splitting text into words and stems, the same way for every part of an index."""

import re
import struct
import sys
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import TypeVar
from zlib import crc32

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from indexer.errors import AskalikeError
from indexer.text.splitting import UNSPACED, pairs, pieces, words_in

_STEMMED_ONLY = {"ar": "arabic", "el": "greek", "ro": "romanian", "ta": "tamil", "tr": "turkish"}
_WITH_STOP_WORDS = {
    "da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian",
    "pt": "portuguese", "ru": "russian", "sv": "swedish",
}  # fmt: skip
_UNSTEMMED = {"ja": "japanese", "ko": "korean", "th": "thai", "zh": "chinese", "none": "none"}
LANGUAGES = _STEMMED_ONLY | _WITH_STOP_WORDS | _UNSTEMMED

# Stored terms fit only the text handling that made them. Version 1 cuts at every symbol.
TEXT_VERSION = 2

_WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
_LONGEST_WORD = 100
_MOST_CACHED, _LONGEST_CACHED, _LONGEST_UNSPACED = 100_000, 48, 4
Split = Callable[[str], list[str]]
T = TypeVar("T", tuple[str, ...], bytes)


class Language:
    """A language's stop words and stemmer, by its English name or ISO 639-1 code."""

    def __init__(self, name: str = "english", version: int = TEXT_VERSION) -> None:
        self.name = LANGUAGES.get(name.lower(), name.lower())
        if self.name not in LANGUAGES.values():
            known = ", ".join(sorted(LANGUAGES.values()))
            raise AskalikeError(f"Unknown language {name!r}. Choose one of: {known}.")
        self.version = version
        self.has_stop_words = self.name in _WITH_STOP_WORDS.values()
        self.has_stemmer = self.name not in _UNSTEMMED.values()
        self._analysis = _analysis(self.name, version)

    def __reduce__(self) -> tuple[type["Language"], tuple[str, int]]:
        """For the journey to a worker."""
        return Language, (self.name, self.version)

    def words(self, text: str) -> list[str]:
        """Lower-case words, without stop words. Unspaced scripts become character pairs."""
        return self._analysis.words(text)

    def stems(self, text: str) -> list[str]:
        """The stem of each of `words(text)`, in the same order."""
        return self._analysis.stems(text)

    def checksums(self, text: str) -> bytes:
        """The CRC-32 of each of `stems(text)`, as 32-bit numbers in the machine's byte order."""
        return self._analysis.checksums(text)

    def stems_of_words(self, words: str) -> list[str]:
        """The stems of `words` that are split already, with spaces between them."""
        return self._analysis.stems_of_words(words)


class _Names:
    """Keeps names and versions whole, adds the parts of compounds, and folds accents."""

    def __init__(self, language: str) -> None:
        self._kept = _analyzer(Tokenizer.whitespace(), language, stem=False).build().analyze
        stemming = _analyzer(Tokenizer.whitespace(), language, stem=True)
        self.stems_of_words: Split = stemming.filter(Filter.ascii_fold()).build().analyze
        folding = TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.ascii_fold())
        self._unaccented: Split = folding.build().analyze
        self._words = _Cached(lambda piece: _shared(self._kept(self._spaced(piece))))
        self._stems = _Cached(lambda piece: _shared(self.stems_of_words(self._spaced(piece))))
        self._checksums = _Cached(lambda piece: _checksums(self._stems[piece]))

    def words(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._words.__getitem__, pieces(text))))

    def stems(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._stems.__getitem__, pieces(text))))

    def checksums(self, text: str) -> bytes:
        return b"".join(map(self._checksums.__getitem__, pieces(text)))

    def _spaced(self, piece: str) -> str:
        words = words_in(piece)
        if not piece.isascii() and not UNSPACED.match(piece):
            words = [spelling for word in words for spelling in self._spellings(word)]
        return " ".join(words)

    def _spellings(self, word: str) -> list[str]:
        """Stemmers read accents, so a word typed without them may have another stem."""
        bare, stems = " ".join(self._unaccented(word)), self.stems_of_words(word)
        differs = stems and bare.isalnum() and stems != self.stems_of_words(bare)
        return [word, bare] if differs else [word]


class _Cached(dict[str, T]):
    """Each piece is analysed once, which is faster than even tantivy's stemming of every word."""

    def __init__(self, analyse: Callable[[str], T]) -> None:
        self._analyse: Callable[[str], T] = analyse

    def __missing__(self, piece: str) -> T:
        found = self._analyse(piece)
        if len(piece) <= (_LONGEST_UNSPACED if UNSPACED.match(piece) else _LONGEST_CACHED):
            if len(self) >= _MOST_CACHED:
                self.clear()
            self[piece] = found
        return found


class _Runs:
    """Version 1: a word is a run of letters and digits."""

    def __init__(self, language: str) -> None:
        self.words = self._splitter(language, stem=False)
        self.stems = self.stems_of_words = self._splitter(language, stem=True)

    def checksums(self, text: str) -> bytes:
        return _checksums(self.stems(text))

    @staticmethod
    def _splitter(language: str, stem: bool) -> Split:
        # The simple tokenizer is much faster, but cuts Indic words at their combining marks.
        simple = _analyzer(Tokenizer.simple(), language, stem).build()
        with_marks = _analyzer(Tokenizer.regex(_WORD), language, stem).build()

        def split(text: str) -> list[str]:
            if text.isascii():
                return simple.analyze(text)
            return with_marks.analyze(UNSPACED.sub(_pairs, unicodedata.normalize("NFKC", text)))

        return split


@cache
def _analysis(language: str, version: int) -> _Names | _Runs:
    return _Runs(language) if version == 1 else _Names(language)


def _analyzer(tokenizer: Tokenizer, language: str, stem: bool) -> TextAnalyzerBuilder:
    builder = TextAnalyzerBuilder(tokenizer)
    builder = builder.filter(Filter.remove_long(_LONGEST_WORD)).filter(Filter.lowercase())
    if language in _WITH_STOP_WORDS.values():
        builder = builder.filter(Filter.stopword(language))
    if stem and language not in _UNSTEMMED.values():
        builder = builder.filter(Filter.stemmer(language))
    return builder


def _shared(words: list[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, words))


def _checksums(stems: Sequence[str]) -> bytes:
    return struct.pack(f"={len(stems)}I", *map(crc32, map(str.encode, stems)))


def _pairs(match: re.Match[str]) -> str:
    return f" {' '.join(pairs(match[0]))} "
