"""Metrics between vectors: fixed ones, and the classical learners.

All have the vocabulary of the edit metrics (`fit`, `pairwise`, `paired`, `nearest` and
`similarity`) on 2-D arrays, and are scikit-learn estimators.
"""

from ._fixed import Bilinear, ChiSquared, Cosine, EarthMovers, Mahalanobis, Minkowski
from .kernel._daml import DAML
from .kernel._kernelized import KernelizedMetric
from .linear._itml import ITML
from .linear._jsl import JSL
from .linear._lego import LEGO
from .linear._lmnn import LMNN
from .linear._lrml import LRML
from .linear._mlr import MLR
from .linear._mmc import MMC
from .linear._multitask import MultiTaskLMNN
from .linear._nca import NCA
from .linear._oasis import OASIS
from .linear._schultz_joachims import SchultzJoachims
from .linear._sllc import SLLC
from .local._chi2_lmnn import Chi2LMNN
from .local._gblmnn import GBLMNN
from .local._mmlmnn import MMLMNN
from .local._plml import PLML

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
