"""Quality against query time."""

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter


def plot(results, ours, path):
    figure = Figure(figsize=(7.2, 3.9), layout="constrained")
    axes = figure.subplots()
    for name, result in results.items():
        point, colour = (result["ms"], 100 * result["mrr"]), "#0b62c4" if name in ours else "#666"
        cost = "build {build:.0f} s, {memory:,.0f} MB RAM, {disk:.0f} MB disk".format(**result)
        axes.scatter(*point, color=colour, s=45)
        for text, rise, size in ((name, 2, 9.5), (cost, -8, 7)):
            axes.annotate(
                text, point, xytext=(7, rise), textcoords="offset points", color=colour, size=size
            )
    axes.set(xscale="log", xlabel="Median warm query, ms (log scale)", ylabel="MRR@10")
    axes.set_xlim(right=12 * max(result["ms"] for result in results.values()))
    axes.margins(y=0.12)
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
