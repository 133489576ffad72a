"""Names for the array types that kernels take, and the one way to enlarge an array."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ids = NDArray[np.int32]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
# A kernel is compiled for its annotations, so they must give the number of dimensions.
Ids2D = Annotated[Ids, 2]
Ints2D = Annotated[Ints, 2]
Floats2D = Annotated[Floats, 2]


def enlarged[Item: np.generic](
    array: NDArray[Item], length: int, used: int | None = None
) -> NDArray[Item]:
    """`array` if it has `length` rows, else a zero-padded copy of its first `used` rows."""
    if len(array) >= length:
        return array
    kept = array[:used]
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(kept)] = kept
    return larger
