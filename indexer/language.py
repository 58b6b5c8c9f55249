"""Splitting text into words and stems, the same way for every part of an index."""

import re
import unicodedata

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from indexer.errors import AskalikeError

_STEMMED_ONLY = {"ar": "arabic", "el": "greek", "ro": "romanian", "ta": "tamil", "tr": "turkish"}
_WITH_STOP_WORDS = {
    "da": "danish", "de": "german", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian",
    "pt": "portuguese", "ru": "russian", "sv": "swedish",
}  # fmt: skip
_UNSTEMMED = {"ja": "japanese", "ko": "korean", "th": "thai", "zh": "chinese", "none": "none"}
LANGUAGES = _STEMMED_ONLY | _WITH_STOP_WORDS | _UNSTEMMED

# Thai, kana, Han and Hangul: scripts in which spaces do not separate words.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_LONGEST_WORD = 64


class Language:
    """A language's stop words and stemmer, by its English name or ISO 639-1 code."""

    def __init__(self, name: str = "english") -> None:
        self.name = LANGUAGES.get(name.lower(), name.lower())
        if self.name not in LANGUAGES.values():
            known = ", ".join(sorted(LANGUAGES.values()))
            raise AskalikeError(f"Unknown language {name!r}. Choose one of: {known}.")
        self.has_stop_words = self.name in _WITH_STOP_WORDS.values()
        self.has_stemmer = self.name not in _UNSTEMMED.values()
        self._words = self._analyzer(stem=False)
        self._stems = self._analyzer(stem=self.has_stemmer)

    def words(self, text: str) -> list[str]:
        """Lower-case words, without stop words. Unspaced scripts become character pairs."""
        return self._words.analyze(spaced(text))

    def stems(self, text: str) -> list[str]:
        """The stem of each of `words(text)`, in the same order."""
        return self._stems.analyze(spaced(text))

    def _analyzer(self, stem: bool) -> TextAnalyzer:
        builder = TextAnalyzerBuilder(Tokenizer.simple())
        builder = builder.filter(Filter.remove_long(_LONGEST_WORD)).filter(Filter.lowercase())
        if self.has_stop_words:
            builder = builder.filter(Filter.stopword(self.name))
        if stem:
            builder = builder.filter(Filter.stemmer(self.name))
        return builder.build()


def spaced(text: str) -> str:
    """Normalise the text, and rewrite runs of unspaced scripts as overlapping pairs."""
    if text.isascii():
        return text
    return _UNSPACED.sub(_pairs, unicodedata.normalize("NFKC", text))


def _pairs(match: re.Match[str]) -> str:
    run = match.group()
    return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "
