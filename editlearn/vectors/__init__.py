"""Metrics between vectors: fixed ones, and the classical learners.

All have the vocabulary of the edit metrics (`fit`, `pairwise`, `paired`, `nearest` and
`similarity`) on 2-D arrays, and are scikit-learn estimators.
"""

from ._chi2_lmnn import Chi2LMNN
from ._daml import DAML
from ._fixed import Bilinear, ChiSquared, Cosine, EarthMovers, Mahalanobis, Minkowski
from ._gblmnn import GBLMNN
from ._itml import ITML
from ._jsl import JSL
from ._kernelized import KernelizedMetric
from ._lego import LEGO
from ._lmnn import LMNN
from ._lrml import LRML
from ._mlr import MLR
from ._mmc import MMC
from ._mmlmnn import MMLMNN
from ._multitask import MultiTaskLMNN
from ._nca import NCA
from ._oasis import OASIS
from ._plml import PLML
from ._schultz_joachims import SchultzJoachims
from ._sllc import SLLC

__all__ = [
    "DAML",
    "GBLMNN",
    "ITML",
    "JSL",
    "LEGO",
    "LMNN",
    "LRML",
    "MLR",
    "MMC",
    "MMLMNN",
    "NCA",
    "OASIS",
    "PLML",
    "SLLC",
    "Bilinear",
    "Chi2LMNN",
    "ChiSquared",
    "Cosine",
    "EarthMovers",
    "KernelizedMetric",
    "Mahalanobis",
    "Minkowski",
    "MultiTaskLMNN",
    "SchultzJoachims",
]
