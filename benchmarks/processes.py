"""Timing whole processes, as a user meets them (Linux)."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(*command, **environment):
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:4]} failed")
    seconds = time.perf_counter() - start
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output)


def vistransfer(*words, **environment):
    return measure(sys.executable, "-m", "vistransfer", *words, **environment)
