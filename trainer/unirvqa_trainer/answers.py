"""When two answers are the same.

Labels for reflection are needed in the middle of a step, so this repeats Normalize of the Go package
runtime/eval/score; a test holds the two together. No reported score comes from here.
"""

import re
import string
import unicodedata

NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
DIGITS = {word: str(value) for value, word in enumerate(NUMBERS)}
JOINING = re.compile(r"\.(?![0-9])|(?<=[0-9]),(?=[0-9])")


def parts_words(mark: str) -> bool:
    return mark not in "':." and (mark in string.punctuation or unicodedata.category(mark).startswith("P"))


def normalize(answer: str) -> str:
    text = JOINING.sub("", answer.lower().replace("’", "'"))
    words = "".join(" " if parts_words(mark) else mark for mark in text).split()
    return " ".join(DIGITS.get(word, word) for word in words if word not in ("a", "an", "the"))


def accepted(answer: str, answers: list[str]) -> bool:
    return normalize(answer) in map(normalize, answers)
