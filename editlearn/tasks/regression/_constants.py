"""The statistical choices of `EditRegressor`, beside those of the views that it shares."""

import numpy as np

SYMBOLS = 300  # the commonest, which have effects
EFFECT_RIDGES = np.geomspace(0.01, 1e4, 13)  # chosen by leave-one-out
LEAST_EDIT = 1.0  # beside differences of effect, which are 2 on average

SAMPLE, LANDMARKS = 1200, 2000  # the most rows that choose the views; that the final fit keeps
REFERENCES = 3  # with whose symbols the items are aligned
RIDGES = np.geomspace(1e-3, 100, 11)  # chosen on a third of the sample, as are the weights
WEIGHTS = (0.1, 1.0)  # that a view may have, beside 0
WORTH = 0.99  # of the held-out squared error, that a change must get below
