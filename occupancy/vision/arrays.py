"""Names for the array shapes that the vision code passes around."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's stubs return arrays of any dtype, so these names carry meaning rather than checks.
Array = NDArray[Any]
Image = Array
"""uint8, (height, width, 3) in BGR order, or (height, width) when grey."""
Outline = Array
"""(corners, 2): x and y, in 0-1 image coordinates unless a name says pixels."""
Patches = Array
"""uint8, (count, size, size, 4): BGR and the outline's mask."""
