"""Keyword search with BM25, over an inverted index.

The rarity weight is Lucene's, which is never negative. A search engine also stems words, compresses its lists, and
skips documents that cannot reach the top.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lab.text.corpus import split_words


class Bm25:
    """`saturation` and `length_weight` are usually called k1 and b."""

    def __init__(self, documents: Sequence[str], saturation: float = 1.2, length_weight: float = 0.75) -> None:
        if not 0 <= saturation < math.inf:
            raise ValueError(f"saturation must be at least 0, got {saturation}")
        if not 0 <= length_weight <= 1:
            raise ValueError(f"length_weight must be from 0 to 1, got {length_weight}")
        counts = [] if isinstance(documents, str) else [Counter(split_words(document)) for document in documents]
        lengths = np.array([count.total() for count in counts])
        if not lengths.any():
            raise ValueError("documents must be a list of texts, with at least one word among them")
        postings = defaultdict(list)
        for number, count in enumerate(counts):
            for word, times in count.items():
                postings[word].append((number, times))
        self._postings = {word: np.array(pairs).T for word, pairs in postings.items()}
        self._saturation = saturation
        self._half_way = saturation * (1 - length_weight + length_weight * lengths / lengths.mean())

    def scores(self, query: str) -> NDArray[np.float64]:
        """A score for every document. A repeated query word counts once, and an unknown one adds nothing."""
        words = dict.fromkeys(split_words(query))
        if not words:
            raise ValueError("the query has no words")
        scores = np.zeros(len(self._half_way))
        for holders, times in (self._postings[word] for word in words if word in self._postings):
            rarity = math.log(1 + (len(scores) - len(holders) + 0.5) / (len(holders) + 0.5))
            scores[holders] += rarity * times * (self._saturation + 1) / (times + self._half_way[holders])
        return scores

    def search(self, query: str, count: int = 10) -> list[int]:
        """The numbers of the best documents that share a word with the query. The earlier wins a tie."""
        if count < 1:
            raise ValueError(f"count must be at least 1, got {count}")
        scores = self.scores(query)
        return [int(number) for number in np.argsort(-scores, kind="stable")[:count] if scores[number] > 0]
