"""Cut a text into pieces to colour, and share its evidence among them."""

from typing import NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ids


class Segment(NamedTuple):
    text: str
    evidence: float
    """A word's own evidence plus its share of the phrases it is in; 0 between words."""
    unknown: bool


class Pieces(NamedTuple):
    """The parts of a text that count, in order."""

    spans: Ids
    evidence: Floats
    unknown: Bools

    def segments(self, text: str) -> tuple[Segment, ...]:
        """These and all that lies between them."""
        found: list[Segment] = []
        done = 0
        for (start, end), value, flag in zip(*(each.tolist() for each in self), strict=True):
            found += Segment(text[done:start], 0.0, False), Segment(text[start:end], value, flag)
            done = end
        return tuple(each for each in (*found, Segment(text[done:], 0.0, False)) if each.text)


def pieces_of(tokens: Ids, unknown: Bools, places: Ids, shares: Floats) -> Pieces:
    """`unknown` goes with the spans in `tokens`, and `shares` with those in `places`."""
    # A lexicon can match what is no token, such as a stop word or an emoticon.
    firsts, ends = overlapped(tokens, places)
    spans = _joined(np.concatenate([tokens, places[firsts >= ends]]))
    evidence = _spread(shares, *overlapped(spans, places), len(spans))
    is_unknown = np.bincount(overlapped(spans, tokens[unknown])[0], minlength=len(spans)) > 0
    return Pieces(spans, evidence, is_unknown)


def overlapped(pieces: Ids, spans: Ids) -> tuple[Array, Array]:
    """For each span, the range of the ordered `pieces` that it touches."""
    firsts = np.searchsorted(pieces[:, 1], spans[:, 0], "right")
    return firsts, np.searchsorted(pieces[:, 0], spans[:, 1])


def _joined(spans: Ids) -> Ids:
    """In order, with overlapping spans as one. A character such as ½ gives several tokens."""
    starts, ends = np.sort(spans, axis=0).T
    apart = np.ones(len(spans), np.bool_)
    apart[1:] = starts[1:] >= ends[:-1]
    return np.stack([starts[apart], ends[np.roll(apart, -1)]], axis=1)


def _spread(shares: Floats, firsts: Array, ends: Array, pieces: int) -> Floats:
    """Divide each share evenly among its range of pieces."""
    widths, by_piece = ends - firsts, np.zeros(pieces)
    for offset in range(widths.max(initial=0)):
        wide = widths > offset
        by_piece += np.bincount(firsts[wide] + offset, shares[wide] / widths[wide], pieces)
    return by_piece
