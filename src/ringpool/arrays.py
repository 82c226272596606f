"""Array type names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[Any]
type Indices = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]
