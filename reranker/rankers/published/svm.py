"""The RBF support vector machine: fitted by scikit-learn, kept and run as plain arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from indexer.progress import step
from reranker.numerics import sigmoid
from reranker.rankers.published.stored import Stored

_LEAST_SLOPE = 0.01
_ROWS_A_STEP = 256


@dataclass(frozen=True)
class Svm:
    """The probability is sigmoid(slope * margin + offset), which keeps the margins' order."""

    vectors: NDArray[np.float32]
    coefficients: NDArray[np.float64]
    intercept: float
    slope: float = 1.0
    offset: float = 0.0

    @classmethod
    def fit(cls, rows: NDArray[np.float32], labels: NDArray[np.bool_]) -> Self:
        from sklearn.svm import SVC

        svc = SVC(kernel="rbf", gamma=1 / rows.shape[1], C=1)
        with step("Fitting the SVM"):
            svc.fit(rows, labels)
        return cls(rows[svc.support_], svc.dual_coef_[0], float(svc.intercept_[0]))

    def calibrated(self, rows: NDArray[np.float32], labels: NDArray[np.bool_]) -> Self:
        """Platt's scaling. The slope stays positive even where the margins tell nothing."""
        from sklearn.linear_model import LogisticRegression

        margins = self.margins(rows)
        mean, spread = float(margins.mean()), float(margins.std()) + 1e-9
        platt = LogisticRegression().fit((margins[:, None] - mean) / spread, labels)
        slope = max(float(platt.coef_[0, 0]), _LEAST_SLOPE) / spread
        return replace(self, slope=slope, offset=float(platt.intercept_[0]) - slope * mean)

    @property
    def threshold(self) -> float:
        """The probability at a margin of zero, so that the labels are the SVM's own."""
        return float(sigmoid(np.array(self.offset)))

    def margins(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        x, vectors = rows.astype(float), self.vectors.astype(float)
        squares = (vectors**2).sum(axis=1)
        margins = np.empty(len(x))
        for at in range(0, len(x), _ROWS_A_STEP):
            part = x[at : at + _ROWS_A_STEP]
            distances = (part**2).sum(axis=1)[:, None] + squares - 2 * part @ vectors.T
            margins[at : at + _ROWS_A_STEP] = np.exp(-distances / x.shape[1]) @ self.coefficients
        return margins + self.intercept

    def probabilities(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        return sigmoid(self.slope * self.margins(rows) + self.offset)

    def stored(self) -> Stored:
        return Stored(
            {"intercept": self.intercept, "slope": self.slope, "offset": self.offset},
            {"support_vectors": self.vectors, "coefficients": self.coefficients},
        )

    @classmethod
    def restore(cls, stored: Stored, width: int) -> Self:
        vectors = stored.array("support_vectors", np.float32, None, width)
        coefficients = stored.array("coefficients", np.float64, len(vectors))
        numbers = (stored.value(name, float) for name in ("intercept", "slope", "offset"))
        return cls(vectors, coefficients, *numbers)
