"""All that reaches into Numba.

A kernel reads and writes arrays that its caller owns, and never allocates. When it lacks room or
a table entry it returns a code from `needs`; the caller supplies that and calls it again.
An index is never negative: see `indexing`.
"""
