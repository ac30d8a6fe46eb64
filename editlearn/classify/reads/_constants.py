"""The statistical choices of the rule for reads."""

# Which references are genes
GENE_LENGTH = 400  # shorter references are likelier to be trimmed as their queries are
UNRELATED = 0.3  # edits a base between classmates, where random sequences have about 0.45

# What reads are taken to be. These, and the signs, were chosen on references that were held out
# from fungal ITS2 barcodes and from two sets of 16S genes.
# A whole gene lacks its class as often as the references are alone in theirs, within these bounds.
ABSENT = 0.25, 0.5
ABSENT_SHORT = 0.25  # times as often for a short read: then as many are named as SINTAX names
HIGHER = 0.1  # of the larger classes that are left out, those whose parent is too, and so on
OWN = 0.2  # of the reads that seem new to a known class, those that are from a reference itself
JUNK = 0.06  # a fragment with its bases shuffled
REPEAT = 24, 0.55  # pairs of bases, and nats a pair; 30 bases of a fungal barcode have over 0.75
SHORTEST, USUAL, WHOLE = 16, (100, 500), 0.15  # bases, and the share that are not cut at all
CLEAN = 0.35  # the share with no error, as after denoising
ERRORS, WORST_ERRORS = 0.01, 0.12  # the mean rate of most others, and the top rate of a tenth
FRAGMENTS = 400, 25, 8000  # the fewest to learn from, so many for each reference, and the most

# Affine gaps. A longer gap must not be cheaper than an overhang.
OPENING, EXTENSION = 1.0, 0.5
WORTH = 0.01  # nats a read that they must gain, as they take a few times as long

# The vote. Each fit chooses its temperature and the weight of k-mers on its own fragments.
SHORTLIST = 32
MANY_REFERENCES = 5000  # from which the shortlist is twice as long
TEMPERATURES = 0.1, 0.15, 0.22, 0.33, 0.5
KMER_WEIGHTS = 0.0, 0.5, 1.0, 2.0
WIDER = 0.15, 0.5  # temperatures, for the logarithms of costs, of two votes that are only signs
# A base past the end of a reference is no evidence either way, so it costs what one of junk does.
OVERHANG = 0.5
SURE = 1e-6  # no probability is nearer than this to 0 or 1
