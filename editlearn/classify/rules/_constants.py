"""The statistical choices of `EditClassifier`.

They were developed on the training rows of the eight sets of strings and the three of trees in
docs/benchmarks.md. Limits on work count rows and cells, never time, so that fits repeat.
"""

# Which rows do what
SAMPLE = 1000  # the most rows on which rules are tried, whose regressions take the cube of this
SAMPLES_A_FIT = 24  # the pairs of a dense rule's final fit, over those of the sample
LEADING = 1.5  # times the fewest errors, within which a rule is worth more landmarks
CHECKED = 1000  # rows on which the blend is weighted again, if most are outside the sample

# Which costs are tried
FEWEST_ITEMS = 12  # below this, held-out rows could not tell learned costs from luck
FEWEST_SUMS = 256  # pairs that a step of descent must afford; else edits are counted along scripts
FEWEST_FOR_CONTEXT = 150  # distinct items; it has many times the parameters of plain costs
LONGEST_FOR_CONTEXT = 64  # the median item; each of its positions then has costs of its own
ITERATIONS = 3  # the most of each descent, at an effort of 1
SYMBOLS = 300  # with costs of their own, as every step of learning passes over all their pairs
FEW_ERRORS = 2  # even to mend them all would be within chance

# What may be scored on the rows that it was learned from, as it is too simple to remember them
SYMBOLS_AN_EDIT = 16  # in all the items, for each cost that EM learns
ROWS_A_PLACE = 2

# Which rules are tried
MOST_ALONE = 0.2  # the share of rows that may be the only ones of their class
SPARSE_SCORES = 1500  # rows times classes, beyond which the programme is not tried unasked
WORTH = 1.0  # nats that a rule must add to the held-out log-likelihood
MOST_WORTH = 5  # times that are asked, as the rows to fit it on outnumber the sample

# The rules and their views. `EditRegressor` shares the last three.
VOTERS = 32
RIDGES = (1e-3, 1e-2, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)  # times the variance of the similarities
REFERENCES = 4  # with whose symbols the items are aligned
PLACES = 128  # the most that have a weight
SHARPNESS = 1.5  # similarity is exp(-this) at the median distance
REACH = 500  # the most offsets from each end
PRIOR_ITEMS = 5  # that the guess from a symbol at a place starts with
