"""How texts become features, with every list spelled out, so that a model needs no other file."""

from dataclasses import dataclass, field

WEIGHTINGS = ("count", "binary", "tfidf", "damped")  # in the order of the kernels' numbers
STRIPS = (None, "urls", "web")
LONGEST_NGRAM = 8

_CONTRACTIONS = (
    *("ain", "aren", "can", "couldn", "didn", "doesn", "don", "hadn", "hasn", "haven", "isn"),
    *("mightn", "mustn", "needn", "oughtn", "shan", "shouldn", "wasn", "weren", "won", "wouldn"),
)
ENGLISH_NEGATORS = sorted(
    [
        *("cannot", "n't", "neither", "never", "no", "nobody", "none", "nor", "not", "nothing"),
        "nowhere",
        *(f"{verb}'t" for verb in _CONTRACTIONS),
        *(f"{verb}t" for verb in _CONTRACTIONS),
    ]
)


@dataclass(frozen=True)
class TextSettings:
    """Plain JSON values. Two models can be merged when theirs are equal."""

    lowercase: bool = True
    punctuation: bool = False
    strip: str | None = None
    negators: list[str] = field(default_factory=list)
    stop_words: list[str] = field(default_factory=list)
    # A language's published list holds words such as "good", whose negation must not be lost.
    keep_negated_stop_words: bool = False
    stem: str | None = None
    lexicon: dict[str, list[str]] = field(default_factory=dict)
    ngrams: int = 1
    edges: int = 0
    weighting: str = "count"
    fold_spelling: bool = False
    # Whether ★, ♡, ♪ and their like are tokens as emoji are, or signs as in some format 1 models.
    pictographs: bool = True
    stemmer_release: str | None = None  # of PyStemmer, such as "3.1", where `stem` is set

    def __post_init__(self) -> None:
        """Settings may come from a file, and the kernels size their arrays by these."""
        switches = self.lowercase, self.punctuation, self.fold_spelling, self.pictographs
        flags = all(type(flag) is bool for flag in switches)
        numbers = all(type(number) is int for number in (self.ngrams, self.edges))
        sizes = numbers and 1 <= self.ngrams <= LONGEST_NGRAM and 0 <= self.edges <= 64
        if not (flags and sizes and self.strip in STRIPS and self.weighting in WEIGHTINGS):
            raise ValueError("text settings")

    def bare(self) -> TextSettings:
        """Settings that cut a text into the same pieces, signs too, and do nothing to them."""
        return TextSettings(self.lowercase, punctuation=True, pictographs=self.pictographs)
