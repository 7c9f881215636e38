"""How a graph multiplies."""

from enum import Enum


class Precision(Enum):
    """The two 8-bit forms give the same numbers."""

    FLOAT = "fp32"
    INT8 = "int8"
    UINT8 = "uint8"
