"""An explanation of one answer, and how it is shown."""

import html
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from textbayes.display import harmless
from textbayes.inputs.labels import Label

if TYPE_CHECKING:
    from rich.console import Group

_ROWS_SHOWN = 12
_FAINTEST = 0.05  # of the strongest word's evidence; weaker words are left plain


@dataclass(frozen=True)
class Contribution:
    feature: str
    evidence: float
    """What all of its occurrences add to the log odds."""
    spans: tuple[tuple[int, int], ...]
    """The start and end of each occurrence, in characters of the original text."""


class Segment(NamedTuple):
    text: str
    evidence: float
    """A word's own evidence plus its share of the phrases it is in; 0 between words."""
    unknown: bool


@dataclass(frozen=True, repr=False)
class Explanation:
    """`log_odds` of `label` against `against` is `prior + absence +` all contributions."""

    text: str
    label: Label
    against: Label
    probabilities: dict[Label, float]
    log_odds: float
    prior: float
    """The log prior ratio."""
    absence: float
    """The evidence of all words being absent, which only the Bernoulli variant has."""
    contributions: tuple[Contribution, ...]
    """Strongest first, whichever way they point."""
    unknown: tuple[str, ...]
    """The words that the model has not seen."""
    known: bool
    """Whether the model knew any word."""
    segments: tuple[Segment, ...]
    """The whole text in pieces, for colouring."""

    @property
    def probability(self) -> float:
        return self.probabilities[self.label]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"segments": [segment._asdict() for segment in self.segments]}

    def _headline(self) -> str:
        return (
            f"{self.label} ({self.probability:.1%}) against "
            f"{self.against} ({self.probabilities[self.against]:.1%})"
        )

    def _rows(self) -> list[tuple[str, float]]:
        shown, rest = self.contributions[:_ROWS_SHOWN], self.contributions[_ROWS_SHOWN:]
        rows = [(each.feature, each.evidence) for each in shown]
        if rest:
            rows.append((f"({len(rest):,} more)", sum(each.evidence for each in rest)))
        if self.absence:
            rows.append(("(absent words)", self.absence))
        return [*rows, ("(prior)", self.prior), ("= log odds", self.log_odds)]

    def _footnote(self) -> str:
        more = ", …" if len(self.unknown) > 2 * _ROWS_SHOWN else ""
        unknown = f"Unknown words: {', '.join(self.unknown[: 2 * _ROWS_SHOWN])}{more}"
        notes = ["No word was known."] * (not self.known) + [unknown] * bool(self.unknown)
        return " ".join(notes)

    def _strengths(self) -> list[float]:
        """Each segment's evidence, from -1 to 1."""
        strongest = max((abs(segment.evidence) for segment in self.segments), default=0) or 1
        shares = (segment.evidence / strongest for segment in self.segments)
        return [share if abs(share) >= _FAINTEST else 0 for share in shares]

    def __str__(self) -> str:
        rows = (f"{evidence:+9.4f}  {name}" for name, evidence in self._rows())
        return harmless("\n".join([self._headline(), *rows, self._footnote()]).rstrip())

    __repr__ = __str__

    def __rich__(self) -> "Group":
        from rich.console import Group
        from rich.text import Text

        coloured = Text()
        for segment, strength in zip(self.segments, self._strengths(), strict=True):
            style = "blue" if strength > 0 else "dark_orange3 underline" if strength < 0 else ""
            style += " bold" if abs(strength) > 0.5 else " dim" if segment.unknown else ""
            coloured.append(harmless(segment.text.replace("\r\n", "\n")), style)
        headline, _, table = str(self).partition("\n")
        return Group(Text(headline, "bold"), Text(), coloured, Text(), Text(table))

    def marked_html(self) -> str:
        """The text, with words for `label` in blue and underlined, those against dotted orange."""
        pieces = []
        for segment, strength in zip(self.segments, self._strengths(), strict=True):
            piece = html.escape(segment.text)
            if strength:
                colour, line = ("30,110,220", "solid") if strength > 0 else ("230,120,0", "dotted")
                piece = (
                    f'<span title="{segment.evidence:+.3f}" style="border-bottom:2px {line} '
                    f'rgb({colour});background:rgba({colour},{0.4 * abs(strength):.2f})">'
                    f"{piece}</span>"
                )
            pieces.append(piece)
        return "".join(pieces)

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{evidence:+.4f}</td><td style='text-align:left'>{html.escape(name)}</td></tr>"
            for name, evidence in self._rows()
        )
        # The classes keep MathJax from reading dollar signs in the text as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(self._headline())}</b>'
            f'<p style="white-space:pre-wrap;line-height:1.8">{self.marked_html()}</p>'
            f"<table>{rows}</table><p>{html.escape(self._footnote())}</p></div>"
        )
