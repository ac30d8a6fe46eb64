"""The statistical choices of the rule for reads."""

# Which references are genes
GENE_LENGTH = 400  # shorter references are likelier to be trimmed as their queries are
UNRELATED = 0.3  # edits a base between classmates, where random sequences have about 0.45

# What reads are taken to be, before any is seen. Junk is a fragment with its bases shuffled.
ABSENT, JUNK = 0.15, 0.08  # the shares whose class has no reference, and that are junk
OWN = 0.2  # of the rest, those that are from a reference itself
HIGHER = 0.1  # of the absent, those that also lack the taxon a rank above, and so on
SHORTEST, USUAL = 16, (100, 500)  # bases
ERRORS, WORST_ERRORS = 0.01, 0.12  # the mean rate of most reads, and the top rate of a tenth
FRAGMENTS = 400, 25, 8000  # the fewest to learn from, so many for each reference, and the most

# The vote. Each fit chooses its temperature and the weight of k-mers on its own fragments.
SHORTLIST = 32
MANY_REFERENCES = 5000  # from which the shortlist is twice as long
TEMPERATURES = 0.1, 0.15, 0.22, 0.33, 0.5
KMER_WEIGHTS = 0.0, 0.5, 1.0, 2.0
# A base past the end of a reference is no evidence either way, so it costs what one of junk does.
OVERHANG = 0.5
SURE = 1e-6  # no probability is nearer than this to 0 or 1
