"""MiniSom's map, trained by matrix products."""

from functools import cache

import numpy as np
from minisom import MiniSom

_SIGMA = 0.7


@cache
def _neighbourhood(side: int, sigma: float) -> np.ndarray:
    """(units, units) how much each unit draws each other one."""
    som = MiniSom(side, side, 1, sigma=_SIGMA)
    return np.array([som.neighborhood(unit, sigma).ravel() for unit in np.ndindex(side, side)])


class BatchSom(MiniSom):
    """A square map whose batch training equals MiniSom's `train_batch_offline`, without its loops."""

    def __init__(self, side: int, features: int) -> None:
        super().__init__(side, side, features, sigma=_SIGMA, learning_rate=1, random_seed=0)

    @property
    def _units(self) -> np.ndarray:
        """(side x side, d), a view of the weights."""
        weights = self.get_weights()
        return weights.reshape(-1, weights.shape[-1])

    def start_on_principal_plane(self, data: np.ndarray) -> None:
        """Spread the units over the two main axes of data (n, d), one standard deviation each way.

        MiniSom's own start ignores the data's scale, and decomposes a d x d matrix.
        """
        centred = data - data.mean(axis=0)
        # Subspace iteration from a fixed start: exact axes are not needed, a repeatable sign is.
        axes = np.cos(np.outer(np.arange(1, data.shape[1] + 1), [1, 2])).astype(data.dtype)
        for _ in range(3):
            axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
        first, second = (axes * (centred @ axes).std(axis=0)).T
        steps = np.linspace(-1, 1, len(self.get_weights()))
        self.get_weights()[:] = (
            data.mean(axis=0) + steps[:, None, None] * first + steps[None, :, None] * second
        )

    def winners(self, data: np.ndarray) -> np.ndarray:
        """(n,) the flat number of each sample's nearest unit."""
        units = self._units.astype(data.dtype)
        return (data @ units.T - (units**2).sum(axis=1) / 2).argmax(axis=1)

    def train_vectorised(self, data: np.ndarray, passes: int) -> None:
        units = self._units
        for done in range(passes):
            rate = 1 / (1 + 2 * done / passes)  # MiniSom's asymptotic decay, of the rate and of sigma.
            neighbourhood = _neighbourhood(len(self.get_weights()), _SIGMA * rate)
            members = np.eye(len(units), dtype=data.dtype)[self.winners(data)]
            means = neighbourhood @ (members.T @ data) / (neighbourhood @ members.sum(axis=0))[:, None]
            units += rate * (means - units)
