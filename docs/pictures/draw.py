"""Redraw digits.png and gallery.png: run ``python docs/pictures/draw.py`` in a clone."""

from pathlib import Path

import editlearn as el

HERE = Path(__file__).parent


def main() -> None:
    """Learn costs on 1,000 digits, and draw them and their effect on 1,000 others."""
    from matplotlib import pyplot

    digits = el.read_dataset("data/digits_freeman.tsv")
    X, y = digits.items[:1000], digits.labels[:1000]
    new, truth = digits.items[1000:2000], digits.labels[1000:2000]
    metrics = {"unit costs": el.EditDistance(), "EM": el.StochasticEditDistance()}
    em = [metric.fit(X, y) for metric in metrics.values()][-1]
    first, second = [item for item, label in zip(X, y, strict=True) if label == "3"][:2]

    figure = pyplot.figure(figsize=(13, 5.6), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[3, 1])
    left, middle, right = bottom.subplots(1, 3, width_ratios=[1, 1, 10])
    el.plot.contour(first, ax=left)
    el.plot.contour(second, ax=middle)
    el.plot.alignment(first, second, em, width=120, ax=right)
    heat, *maps = top.subplots(1, 3, width_ratios=[1.05, 1, 1])
    el.plot.costs(em, ax=heat).set_title("Learned costs of outline directions")
    el.plot.embedding(em, new, truth, axes=maps)
    figure.savefig(HERE / "digits.png", dpi=100)

    figure, axes = pyplot.subplots(2, 3, figsize=(13, 7), layout="constrained")
    glycans = el.read_dataset("data/glycans_kingdom.trees.tsv").items
    a = next(tree for tree in glycans if len(tree) == 10)
    b = next(tree for tree in glycans if el.distance(a, tree) == 4)
    sparse = {
        name: el.SparseSimilarityClassifier(metric).fit(X[:400], y[:400])
        for name, metric in metrics.items()
    }
    el.plot.tree_mapping(a, b, ax=axes[0, 0]).set_title("tree_mapping", loc="left", size=10)
    el.plot.contour(first, ax=axes[0, 1]).set_title("contour")
    el.plot.history(em, ax=axes[0, 2]).set_title("history")
    el.plot.learning_curve(metrics, X[:600], y[:600], ax=axes[1, 0]).set_title("learning_curve")
    el.plot.landmark_curve(sparse, ax=axes[1, 1]).set_title("landmark_curve")
    el.plot.goodness_curve(metrics, new, truth, ax=axes[1, 2]).set_title("goodness_curve")
    figure.savefig(HERE / "gallery.png", dpi=80)


if __name__ == "__main__":
    main()
