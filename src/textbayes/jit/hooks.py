"""What a program can arrange about compiling, without loading Numba."""

from collections.abc import Callable

# Each is called once, when a kernel is first missed in the cache, and may fill the cache.
on_first_miss: list[Callable[[], None]] = []
