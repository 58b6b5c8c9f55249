"""Find the English words that most forums use often, and that therefore say little.

python -m benchmarks.priors.common_words    # rewrites indexer/text/common_words.json
"""

import json
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.forums import questions_of
from indexer.text import vocabulary
from indexer.text.language import Language

FORUMS = ("rust", "jquery", "osm", "titanium", "beer", "quantumcomputing", "bicycles.meta")
# The oldest questions of each file, which lie in its training period.
QUESTIONS = 4000
# A word says nothing from the first share of questions, and loses nothing below the second.
EMPTY, FULL = 0.05, 0.003
# Model-written: words with which a report only says that it is one, or points at an attachment.
FILLER = """
    help urgent please thanks thank hello hi anyone someone advice assistance question idea
    bug bugs issue problem trouble error fault defect glitch failure fail fails broken wrong
    strange weird odd unexpected behaviour behavior happen happened happening anymore again
    work works working doesn don isn can cant cannot won unable report request feature suggestion
    improvement enhancement fix update new latest version since yesterday today quick
    screenshot screenshots image img picture png jpg gif attached
    attachment see above below title description details detail todo tbd na none nothing
    test testing untitled subject steps reproduce expected actual
"""


def shares_in(forum):
    texts = [f"{q.title} {q.body[:2000]}" for q in islice(questions_of(forum), QUESTIONS)]
    counts = Counter(stem for text in texts for stem in set(Language().stems(text)))
    return {stem: count / len(texts) for stem, count in counts.items()}


def main():
    forums = list(map(shares_in, FORUMS))
    stems = sorted({stem for shares in forums for stem in shares if stem.isalpha()})
    # The geometric mean, so that the topics of a few forums don't count as common.
    shares = np.exp(
        np.log([[each.get(stem, 0) + 5e-4 for each in forums] for stem in stems]).mean(1)
    )
    factors = np.interp(np.log(shares), np.log([FULL, EMPTY]), [1, 0]).round(2)
    common = {
        stem: factor for stem, factor in zip(stems, factors.tolist(), strict=True) if factor < 0.9
    }
    common |= dict.fromkeys(Language().stems(FILLER), 0.0)
    path = Path(vocabulary.__file__).with_name(vocabulary.COMMON_WORDS_FILE)
    path.write_text(json.dumps(common, separators=(",", ":")) + "\n")
    print(f"Wrote {len(common):,} words to {path}")


if __name__ == "__main__":
    main()
