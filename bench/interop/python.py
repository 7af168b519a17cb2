"""python.py FOLDER: the photos workload from Python, and the whole cost of a tiny batch there."""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import loader
import numpy as np


def report(workload: str, batches: Any, items: int, threads: int, checksum: float) -> None:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for _ in batches:
            pass
        times.append(time.perf_counter() - start)
    figures = {"items_per_s": round(items / min(times)), "seconds": round(min(times), 6)}
    row = {"workload": workload, "peer": "sluice", **figures}
    print(json.dumps({**row, "threads": threads, "checksum": checksum}), flush=True)


def main(folder: str) -> None:
    for threads in [1, 2]:
        photos = loader.photos(folder, threads=threads)
        checksum = sum(np.abs(b["x"]).mean(axis=(1, 2, 3)) @ (b["y"] + 1) for b in photos)
        report("python.photos", photos, 2048, threads, float(checksum))
    single = loader.fashion("train", batch=1)
    report("python.batches_of_1", single, len(single), 1, sum(int(b["y"][0]) for b in single))


if __name__ == "__main__":
    main(sys.argv[1])
