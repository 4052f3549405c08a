"""Draws the benchmark's rates: chart.py ROWS.tsv CHART.svg"""

import csv
import sys

import matplotlib.pyplot as plt

# What is not Cleave is grey: the machine's limits, and other tools.
OTHERS = {
    "memory-read",
    "cub-select",
    "pcie",
    "pread",
    "upload",
    "inflate",
    "wc",
    "pyarrow",
    "duckdb",
}
LEFT_OUT = ("memory-copy", "all-", "no-", "ranges-", "python-")


def draw(axes, title, rows):
    colours = ["#9aa0a6" if row["row"] in OTHERS else "#1f6fb2" for row in rows]
    values = [float(row["value"]) for row in rows]
    bars = axes.barh([row["row"] for row in rows], values, color=colours)
    axes.bar_label(bars, [row["value"] for row in rows], padding=3)
    axes.set(title=title, xlabel="GB/s of input", xlim=(0, max(values) * 1.12))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


with open(sys.argv[1], newline="") as file:
    rates = [
        row
        for row in csv.DictReader(file, delimiter="\t")
        if row["unit"] == "GB/s"
        and row["value"]
        and not row["row"].startswith(LEFT_OUT)
        and not row["row"].endswith("-auto")
    ]
first_of_socket = [row["row"] for row in rates].index("pcie")

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cleave"})
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
draw(left, "Input on the GPU", rates[:first_of_socket])
draw(right, "A cached file, through the socket", rates[first_of_socket:])
figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})
