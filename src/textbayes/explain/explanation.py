"""An explanation of one answer, and how it is shown."""

import html
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from textbayes.display import harmless
from textbayes.explain.segments import Segment
from textbayes.explain.wording import Line, Mark, Wording
from textbayes.inputs.labels import Label

if TYPE_CHECKING:
    from rich.console import Group


@dataclass(frozen=True)
class Contribution:
    feature: str
    evidence: float
    """What all of its occurrences add to the log odds."""
    spans: tuple[tuple[int, int], ...]
    """The start and end of each occurrence, in characters of the original text."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """`log_odds` of `label` against `against` is `prior + absence +` all contributions."""

    text: str
    label: Label
    against: Label
    """None where a text can have several labels: `label` is weighed against its absence."""
    probabilities: dict[Label, float]
    log_odds: float
    prior: float
    """The log prior ratio. The default model adds its tuned bias for a text with evidence."""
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
    familiar: bool | None
    """Whether the text is like the training texts, or None if the model cannot tell."""
    wording: Wording
    """All of this for a reader: one line for each word, and what the numbers mean."""

    @property
    def probability(self) -> float:
        return self.probabilities[self.label]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"segments": [segment._asdict() for segment in self.segments]}

    def _table(self) -> str:
        def row(line: Line) -> str:
            return f"{line.evidence:+7.2f}  {line.name}" + f" ({line.detail})" * bool(line.detail)

        wording = self.wording
        rows = *map(row, wording.lines), wording.warning, *wording.notes
        return harmless("\n".join(filter(None, rows)))

    def __str__(self) -> str:
        return f"{harmless(self.wording.headline)}\n{self._table()}"

    __repr__ = __str__

    def __rich__(self) -> Group:
        from rich.console import Group
        from rich.text import Text

        coloured = Text()
        for mark in self.wording.marks:
            strength = mark.strength
            style = "blue" if strength > 0 else "dark_orange3 underline" if strength < 0 else ""
            style += " bold" if abs(strength) > 0.5 else " dim" if mark.ignored else ""
            coloured.append(harmless(mark.text.replace("\r\n", "\n")), style)
        headline = Text(harmless(self.wording.headline), "bold")
        return Group(headline, Text(), coloured, Text(), Text(self._table()))

    def marked_html(self) -> str:
        """The text, with words for `label` in blue and underlined, those against dotted orange."""
        return marked_html(self.wording.marks)

    def _repr_html_(self) -> str:
        wording, escape = self.wording, html.escape
        rows = "".join(
            f"<tr><td>{line.evidence:+.2f}</td><td style='text-align:left'><bdi>{escape(line.name)}"
            f"</bdi> <span style='opacity:.7'>{escape(line.detail)}</span></td></tr>"
            for line in wording.lines
        )
        notes = "<br>".join(map(escape, filter(None, (wording.warning, *wording.notes))))
        # The classes keep MathJax from reading dollar signs in the text as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(wording.headline)}</b>'
            f'<p style="white-space:pre-wrap;line-height:1.8">{self.marked_html()}</p>'
            f"<table>{rows}</table><p>{notes}</p></div>"
        )


def marked_html(marks: Iterable[Mark]) -> str:
    pieces = []
    for mark in marks:
        piece = html.escape(mark.text)
        if mark.strength:
            colour, line = ("30,110,220", "solid") if mark.strength > 0 else ("230,120,0", "dotted")
            piece = (
                f'<span style="border-bottom:2px {line} rgb({colour});'
                f'background:rgba({colour},{0.4 * abs(mark.strength):.2f})">{piece}</span>'
            )
        pieces.append(piece)
    return "".join(pieces)
