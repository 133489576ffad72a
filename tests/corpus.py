"""Small labelled corpora, generated from a seed."""

from typing import NamedTuple

import numpy as np

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmprstv" for vowel in "aeiou"]


class Corpus(NamedTuple):
    texts: list
    labels: list

    def take(self, rows):
        rows = range(len(self.texts))[rows] if isinstance(rows, slice) else list(rows)
        return Corpus([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def plus(self, other):
        return Corpus(self.texts + other.texts, self.labels + other.labels)


TINY = Corpus(["good fun", "bad dull"], ["pos", "neg"])


def word(number):
    """A different made-up word for every number. Every seventh is long, every eleventh accented."""
    ending = "extraordinarily" * (number % 7 == 6) + "é" * (number % 11 == 10)
    syllables = []
    while number or len(syllables) < 2:
        number, digit = divmod(number, len(_SYLLABLES))
        syllables.append(_SYLLABLES[digit])
    return "".join(syllables) + ending


def word_vectors(classes, words=3000, signal=1.0):
    """For the words of `generate`: noise, plus a direction for the class that favours the word."""
    vectors = np.random.default_rng(0).normal(size=(words + classes, 16))
    directions = np.random.default_rng(1).normal(size=(classes, 16))
    vectors += signal * directions[np.arange(len(vectors)) % classes]
    return {word(number): vector for number, vector in enumerate(vectors)}


def write_vectors(path, vectors, header=False):
    """As GloVe does, or with a header as fastText does."""
    lines = [" ".join([name, *(f"{x:.4f}" for x in vector)]) for name, vector in vectors.items()]
    path.write_text("\n".join([f"{len(lines)} 16"] * header + lines) + "\n", "utf-8")
    return path


def generate(rows, classes=2, *, words=300, longest=12, signal=0.3, seed=0):
    """Texts of common words, in which a share `signal` is drawn from the class's favourites.

    Classes differ in size, and each has a row. Another seed gives more rows of the same kind.
    """
    random = np.random.default_rng(seed)
    shares = np.linspace(2, 1, classes)
    labels = random.choice(classes, rows, p=shares / shares.sum())
    labels[:classes] = random.permutation(classes)[:rows]
    lengths = random.integers(longest // 3, longest + 1, rows)
    owners = labels.repeat(lengths)
    common = (words * random.random(len(owners)) ** 2).astype(int)
    numbers = np.where(
        random.random(len(owners)) < signal, common // classes * classes + owners, common
    )
    spellings = np.array([word(number) for number in range(words + classes)], object)
    texts = [" ".join(text) for text in np.split(spellings[numbers], lengths.cumsum()[:-1])]
    return Corpus(texts, [f"class {label:02}" for label in labels])


def tagged(rows, labels, seed, mix=None, noise=0.15):
    """Texts with up to three labels. Each label has a few words, which other texts use by chance.

    `mix` gives the chance that a label is drawn.
    """
    rng = np.random.default_rng(seed)
    drawn = rng.choice(labels, (rows, 3), p=mix)
    texts, lists = [], []
    for row in drawn:
        tags = sorted(set(row[: rng.choice(4, p=[0.15, 0.45, 0.3, 0.1])].tolist()))
        topics = [tag for tag in tags for _ in range(rng.integers(1, 4))]
        topics += rng.integers(labels, size=rng.binomial(4, noise)).tolist()
        words = [f"t{tag}w{rng.integers(5)}" for tag in topics]
        words += [f"common{each}" for each in rng.zipf(1.3, rng.integers(4, 12)) % 500]
        texts.append(" ".join(rng.permutation(words)))
        lists.append([f"tag{tag}" for tag in tags])
    return texts, lists
