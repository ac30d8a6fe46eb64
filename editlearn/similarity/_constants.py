"""The statistical choices of the similarity map, the sparse classifier and calibration."""

import numpy as np

# The features
SCALE_PAIRS = 128  # whose median is within about a tenth of a standard deviation of the true one
MISFIT = 5  # this many scales away, a similarity is within 0.014 of -1
SATURATED = 20  # and here within the tolerance of a solver
COMPONENTS = 100  # that whitening keeps

# The greedy solver. Each fit chooses its penalty and its number of landmarks on held-out rows.
BUDGETS = 10, 1000  # the least and the most landmarks that it may use by default
LAST_RESORT = 1e-3  # of its gain counts, if a candidate speaks most for another class than its own
SIZES_AN_OCTAVE = 4  # that are validated
REACH = 4.0  # its scale, in typical distances: each of a few landmarks must tell of far items too
CANDIDATES = 4000  # by default, as it holds a matrix of them squared
PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)  # times the mean variance within classes
SELECTION_RIDGE = 3.0  # in items' worth of the mean variance
ENOUGH_HELD = 1500  # held-out items; further folds would change the choice little

# The path of the L1 programme's penalty
STEP, SHORTEST_STEP = 2**-0.5, 0.98
MAX_STEPS = 40
PATIENCE = 3
MORE_LANDMARKS = 30  # the first steps add few, and accuracy can stand still over several

# Probabilities
FACTORS = np.geomspace(0.02, 50, 100)  # of one model's scores, over the mean lead of the best class
SHRINKAGE = 0.05  # of the weights of a blend
LEAST_WEIGHT = 0.05  # of the first rule in a blend, so that there always is an answer
