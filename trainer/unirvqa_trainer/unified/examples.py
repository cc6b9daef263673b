"""What a step learns from: questions with a passage and an answer drawn for each, or pairs made from the knowledge."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from random import Random

from unirvqa_trainer.dataset import Dataset, Question
from unirvqa_trainer.unified.prompts import Query

WORD = re.compile(r"\w+")
# A word in more than this share of the passages, or of the questions, says little about any.
COMMON_SHARE = 0.03
# A made-up query takes a span from a passage's start, since the end of a long one is cut off.
LONGEST_SPAN, LEADING_WORDS = 6, 120


@dataclass(frozen=True)
class Example:
    query: Query
    passage: str | None
    positives: frozenset[str]  # never counted as negatives
    negatives: list[str]
    target: str = ""
    answers: list[str] = field(default_factory=list)


def query_of(question: Question) -> Query:
    return Query(question.question, question.image, question.shows)


class Examples:
    """Passages are known by their text, so that two with the same are one."""

    def __init__(self, dataset: Dataset, training: Sequence[Question], words: int, negatives: int) -> None:
        self.passages, self.training, self.words, self.negatives = dataset.passages, training, words, negatives
        self.texts = [text for text in dict.fromkeys(dataset.passages.values()) if text.strip()]

    def of_question(self, question: Question, random: Random) -> Example:
        """Draw any accepted answer, and a positive that has one of them, or else take the best positive."""
        query, positives = query_of(question), [self.passages[p] for p in question.positives]
        telling = [p for p in positives if any(a.lower() in p.lower() for a in question.answers)] or positives[:1]
        passage = random.choice(telling) if telling else None
        negatives = self._lookalikes(query, positives, random) if passage else []
        target = random.choice(question.targets or question.answers)
        return Example(query, passage, frozenset(positives), negatives, target, question.answers)

    def of_passage(self, passage: str, random: Random) -> Example:
        """Make up a query for a passage: the stock words that open a real question, then a few of the passage's words.

        Where the model takes words for the photo, another of the passage's words mostly hides among those of
        a real photo. Otherwise there is no photo: a pre-trained Q-Former would learn to be ignored.
        """
        words, real = passage.split()[:LEADING_WORDS], random.choice(self.training)
        length = random.randint(1, min(LONGEST_SPAN, (len(words) + 1) // 2))
        start = random.choice([s for s in range(len(words) - length + 1) if self._rare(words[s : s + length])] or [0])
        opening = takewhile(lambda word: word.lower() in self._stock_words, real.question.split()[:-1])
        query = Query(" ".join([*opening, *words[start : start + length]]).rstrip(".") + "?", None, [])
        if self.words and random.random() < 0.9:
            shows = list(random.choice(self.training).shows[: self.words])
            if shows and (rest := self._rare(words[:start] + words[start + length :])) and random.random() < 0.7:
                shows[random.randrange(len(shows))] = random.choice(rest)
            query = Query(query.question, real.image, shows)
        return Example(query, passage, frozenset([passage]), self._lookalikes(query, [passage], random))

    def _lookalikes(self, query: Query, positives: list[str], random: Random) -> list[str]:
        """Draw hard negatives: passages that share a rare word with the query."""
        if not self.negatives:
            return []
        rare = self._rare([query.question, *query.shows[: self.words]])
        drawn = [random.choice(self._postings[word]) for word in random.sample(rare, len(rare))]
        return [text for text in dict.fromkeys(drawn) if text not in positives][: self.negatives]

    def _rare(self, texts: list[str]) -> list[str]:
        return [word for word in WORD.findall(" ".join(texts).lower()) if word in self._postings]

    @cached_property
    def _stock_words(self) -> set[str]:
        counts = Counter(word for q in self.training for word in set(q.question.lower().split()))
        return {word for word, count in counts.items() if count > COMMON_SHARE * len(self.training)}

    @cached_property
    def _postings(self) -> dict[str, list[str]]:
        postings = defaultdict(list)
        for text in self.texts:
            for word in set(WORD.findall(text.lower())):
                postings[word].append(text)
        most = max(2, COMMON_SHARE * len(self.texts))
        return {word: texts for word, texts in postings.items() if len(texts) <= most}
