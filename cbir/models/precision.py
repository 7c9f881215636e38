"""How a graph multiplies."""

from enum import Enum


class Precision(Enum):
    """Inputs are 8-bit in both integer forms; the name is that of the weights."""

    FLOAT = "fp32"
    INT8 = "int8"
    INT7 = "int7"
