"""The types of the arrays that the package passes around."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Masks = NDArray[np.int8]  # (n, 4), with 1 for each legal action.
