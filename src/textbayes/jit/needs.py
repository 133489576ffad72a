"""What a kernel can ask of its caller. All are negative, so they cannot be taken for a count."""

from collections.abc import Callable

NOTHING = 0
CHARACTERS = -2  # the text has a character that is not described yet
SCRATCH = -3  # the text does not fit the scratch arrays
STEMS = -4  # the text has a word that is not stemmed yet
VOCABULARY = -5  # the vocabulary is full
CELLS = -6  # the table of counts is full
SMALLER_WEIGHTS = -7  # the counts would overflow
OUTPUT = -8  # the output arrays are full

# Calls a kernel from the given item on, and returns where it stopped and what it needs.
Step = Callable[[int], tuple[int, int]]


def run_to_end(step: Step, supply: Callable[[int, int], object]) -> None:
    """Call `step` until it needs nothing. `supply` gets where it stopped, and the need."""
    item, need = step(0)
    while need:
        supply(item, need)
        item, need = step(item)
