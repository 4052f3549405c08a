"""Draws the benchmark's rates: chart.py ROWS.tsv CHART.svg"""

import csv
import sys

import matplotlib.pyplot as plt

# What is not Cleave is grey: the machine's limits, and other tools.
OTHERS = {
    "memory-read",
    "cub-select",
    "cp",
    "pcie",
    "pread",
    "upload",
    "libdeflate",
    "wc",
    "zlib",
    "pyarrow",
    "duckdb",
}
LEFT_OUT = ("memory-copy", "all-", "no-", "ranges-", "python-")
OF_TABLES = ("buffer-load", "load-", "scan-", "peer-")


def is_other(name):
    return name in OTHERS or name.startswith("peer-")


def draw(axes, title, rows):
    colours = ["#9aa0a6" if is_other(row["row"]) else "#1f6fb2" for row in rows]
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
resident, files, tables = rates[:first_of_socket], [], []
for row in rates[first_of_socket:]:
    if row["row"].startswith(("table-", "inflate-")):
        resident.append(row)
    else:
        (tables if row["row"].startswith(OF_TABLES) else files).append(row)
panels = {"Input on the GPU": resident, "A cached file, through the socket": files}
if tables:
    panels["A cached file, to a table"] = tables

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cleave"})
height = 1 + max(map(len, panels.values())) / 5
figure, all_axes = plt.subplots(1, len(panels), figsize=(12, height), layout="constrained")
for axes, (title, rows) in zip(all_axes, panels.items(), strict=True):
    draw(axes, title, rows)
figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})
