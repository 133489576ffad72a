"""The default model on untidy data

Each condition is made from a corpus with a fixed seed. The peer is logistic regression on sublinear
tf-idf of words and word pairs, at the better of `C=10` and `C=100`. An estimate is the model's own,
for unseen texts; where the cell is empty it gave none.
"""

import base64
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import textbayes
from benchmarks.data import Corpus, Data, Split
from benchmarks.results import Goal, Row, figure
from benchmarks.scores import scores_of
from benchmarks.sides import Logistic
from textbayes import AutoNaiveBayes

Random = np.random.Generator
Change = Callable[[Corpus, Random], Corpus]

_DISCLAIMER = (
    "This message and any files in it are meant only for the person to whom it is addressed. "
    "If it has reached you by mistake, tell the sender and delete it. We accept no liability for "
    "damage by viruses, and nothing in it forms a contract. Registered office: {} High Street."
)


def run(data: Data) -> Iterator[Row]:
    for condition, (name, change) in CONDITIONS.items():
        train, test = change(data.corpus(name), np.random.default_rng(0))
        model = AutoNaiveBayes().fit(*train)
        ours, estimate = scores_of(model, test), model.tuning_.accuracy
        peer = max(100 * Logistic(c).fit(train).score(*test) for c in (10, 100))
        cells = {
            "Condition": f"{name}, {condition}",
            "textbayes": ours.accuracy,
            "Its estimate": estimate and 100 * estimate,
            "Its calibration error": ours.calibration_error,
            "Logistic regression": peer,
            "Lead": ours.accuracy - peer,
        }
        yield Row("Accuracy on untidy data (%)", cells, Goal(-2, 0))
    yield from _single_figures(data)


def _a_class(texts: int) -> Change:
    def change(corpus: Corpus, _: Random) -> Corpus:
        labels = np.array(corpus.train.labels)
        rows = np.concatenate(
            [np.flatnonzero(labels == each)[:texts] for each in np.unique(labels)]
        )
        return corpus._replace(train=corpus.train.take(rows))

    return change


def _first(corpus: Corpus, rows: int = 4000) -> Split:
    return corpus.train.take(range(min(rows, len(corpus.train.texts))))


def _once_more(copy: Callable[[str, int], str]) -> Change:
    def change(corpus: Corpus, _: Random) -> Corpus:
        texts, labels = _first(corpus)
        return corpus._replace(
            train=Split(texts + list(map(copy, texts, range(4000), strict=True)), labels * 2)
        )

    return change


def _every_text(rewrite: Callable[[str, Random], str]) -> Change:
    def change(corpus: Corpus, random: Random) -> Corpus:
        parts = _first(corpus), corpus.test
        return Corpus(*(Split([rewrite(text, random) for text in x], y) for x, y in parts))

    return change


def _templates(corpus: Corpus, random: Random) -> Corpus:
    words = sorted({word for text in corpus.train.texts for word in text.split()})

    def filled(split: Split, times: int) -> Split:
        texts = []
        for text in split.texts:
            parts = text.split()
            at = random.integers(len(parts) + 1)
            for word, number in random.integers([len(words), 10**5], size=(times, 2)):
                texts.append(" ".join([*parts[:at], words[word], *parts[at:], str(number)]))
        return Split(texts, np.repeat(split.labels, times).tolist())

    return Corpus(filled(_first(corpus, 300), 20), filled(corpus.test, 1))


def _wrong_labels(corpus: Corpus, random: Random) -> Corpus:
    texts, labels = _first(corpus)
    noisy = np.where(random.random(len(labels)) < 0.3, random.permutation(labels), labels)
    return corpus._replace(train=Split(texts, noisy.tolist()))


def _uneven_repeats(corpus: Corpus, random: Random) -> Corpus:
    train = _first(corpus)
    times = random.zipf(1.7, len(train.texts)).clip(max=2000)
    return corpus._replace(train=train.take(np.arange(len(times)).repeat(times)))


def _rare_class(corpus: Corpus, random: Random) -> Corpus:
    rare = min(corpus.train.labels)

    def thinned(split: Split) -> Split:
        kept = (np.array(split.labels) != rare) | (random.random(len(split.labels)) < 0.03)
        return split.take(np.flatnonzero(kept))

    return Corpus(*map(thinned, corpus))


def _one_huge_row(corpus: Corpus, _: Random) -> Corpus:
    texts, labels = corpus.train
    huge = " ".join(texts) * (1 + int(8 / corpus.train.megabytes))
    return corpus._replace(train=Split([*texts, huge[:8_000_000]], [*labels, labels[0]]))


def _short_queries(corpus: Corpus, _: Random) -> Corpus:
    texts, labels = corpus.test
    return Corpus(_first(corpus), Split([" ".join(text.split()[:4]) for text in texts], labels))


def _typos(text: str, random: Random) -> str:
    return "".join(np.array(list(text))[random.random(len(text)) > 0.06])


def _pasted_log(text: str, random: Random) -> str:
    lines = random.integers(2**32, size=random.integers(40) * (random.random() < 0.3))
    return "\n".join(
        [text, *(f"{line % 24:02}:{line % 60:02} worker {line:x} ok" for line in lines)]
    )


CONDITIONS: dict[str, tuple[str, Change]] = {
    "one text a class": ("banking77", _a_class(1)),
    **{f"{texts} texts a class": ("banking77", _a_class(texts)) for texts in (2, 3, 5)},
    "4,000 rows": ("airline_tweets", lambda corpus, _: corpus._replace(train=_first(corpus))),
    "each once more with an id": ("airline_tweets", _once_more("{} ref{}".format)),
    "each once more as a reply": ("airline_tweets", _once_more("Re: > {}".format)),
    "300 templates with 20 fillings": ("airline_tweets", _templates),
    "one row of 8 MB": ("banking77", _one_huge_row),
    "30 % of the labels shuffled": ("ag_news", _wrong_labels),
    "rows repeated up to 2,000 times": ("airline_tweets", _uneven_repeats),
    "one class thinned to 3 %": ("zh_waimai", _rare_class),
    "tested on the first four words": ("ag_news", _short_queries),
    "6 % of the letters dropped": ("banking77", _every_text(_typos)),
    "a disclaimer under each text": (
        "trec6",
        _every_text(lambda text, random: f"{text} {_DISCLAIMER.format(random.integers(9))}"),
    ),
    "a log pasted under a third": ("banking77", _every_text(_pasted_log)),
    "half the texts blank": (
        "sst2",
        _every_text(lambda text, random: text * (random.random() < 0.5)),
    ),
}


def _single_figures(data: Data) -> Iterator[Row]:
    table, random = "Single figures", np.random.default_rng(0)
    train, test = data.corpus("spamassassin")
    model, hams = (
        AutoNaiveBayes().fit(*train),
        [x for x, y in zip(*test, strict=True) if y == "ham"],
    )
    for size in (0, 1, 3, 30):
        mails = [f"{ham}\n{base64.encodebytes(random.bytes(size << 10)).decode()}" for ham in hams]
        measure = f"spamassassin's hams called spam, with {size} KB of random bytes as base64"
        yield figure(
            table, measure, int((model.predict(mails) != "ham").sum()), Goal(10, at_most=True)
        )

    texts = data.split("ag_news", "train").texts[:300]
    own = 100 * AutoNaiveBayes().fit(texts, range(len(texts))).score(texts, range(len(texts)))
    yield figure(table, "Accuracy on 300 learnt texts, each its own class (%)", own, Goal(99))

    train, test = data.corpus("airline_tweets")
    tiny = np.full(len(train.texts), 1 / len(train.texts))
    yield _estimate("every sample weight 1/n", AutoNaiveBayes().fit(*train, tiny), test)
    train, test = data.corpus("r52")
    yield _estimate(
        "r52 with balanced classes", AutoNaiveBayes(class_weight="balanced").fit(*train), test
    )
    train, test = _once_more("{} ref{}".format)(data.corpus("airline_tweets"), random)
    folds = textbayes.cross_validate(AutoNaiveBayes(), *train).accuracy
    yield _estimate("cross-validation among near-copies", AutoNaiveBayes().fit(*train), test, folds)


def _estimate(case: str, model: Any, test: Split, estimate: float | None = None) -> Row:
    estimate, truth = estimate or model.tuning_.accuracy, scores_of(model, test).accuracy
    if estimate is None:
        return Row("Estimates of accuracy (%)", {"Case": case, "Test": truth})
    cells = {"Case": case, "Estimate": 100 * estimate, "Test": truth}
    cells["Gap"] = abs(100 * estimate - truth)
    return Row("Estimates of accuracy (%)", cells, Goal(3, at_most=True))
