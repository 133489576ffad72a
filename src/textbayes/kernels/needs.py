"""What a kernel can ask of its caller. All are negative, so they cannot be taken for a count."""

NOTHING = 0
CHARACTERS = -2  # the text has a character that is not described yet
SCRATCH = -3  # the text does not fit the scratch arrays
STEMS = -4  # the text has a word that is not stemmed yet
VOCABULARY = -5  # the vocabulary is full
CELLS = -6  # the table of counts is full
SMALLER_WEIGHTS = -7  # the counts would overflow
OUTPUT = -8  # the output arrays are full
