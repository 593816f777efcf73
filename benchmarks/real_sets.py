"""Where the benchmarks find the real clips."""

import os
import sys
from pathlib import Path

SETS = ("ucf101", "jhmdb", "weizmann", "ut_interaction")


def data_folder():
    if not (folder := os.environ.get("VISTRANSFER_DATA")):
        sys.exit("set VISTRANSFER_DATA to the folder of real data")
    return Path(folder)


def clips_of(name):
    return data_folder() / "actions" / f"{name}.csv"


def pairs_of(name):
    return data_folder() / "actions" / f"{name}-pairs.csv"
