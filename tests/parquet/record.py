#!/usr/bin/env python3
"""Writes cases/: one small table, as pyarrow and Polars store it, with each compression.

Run it with conda-forge's pyarrow and polars.
"""

from __future__ import annotations

import datetime
import decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
from pyarrow import parquet

CASES = Path(__file__).resolve().parent / "cases"
ROWS = range(10)
CITIES = ["Oslo", "Llanfairpwllgwyngyll", None]


def table() -> pa.Table:
    day = datetime.date(1970, 1, 1)
    images = [{"path": f"{i}.png", "bytes": bytes([255, i])} if i != 1 else None for i in ROWS]
    return pa.table(
        {
            "id": pa.array(ROWS, pa.int64()),
            "x0": pa.array([i / 2 if i % 3 else None for i in ROWS], pa.float32()),
            "x1": pa.array([-i for i in ROWS], pa.int16()),
            "price": pa.array([i + 0.1 if i != 2 else None for i in ROWS], pa.float64()),
            "city": [CITIES[i % 3] for i in ROWS],
            "kind": pa.array(["ab"[i % 2] for i in ROWS]).dictionary_encode(),
            "sold": [i % 4 == 0 for i in ROWS],
            "day": [day + datetime.timedelta(days=i) for i in ROWS],
            "time": pa.array([i * 1000 for i in ROWS], pa.timestamp("ms")),
            "ids": pa.array([list(range(i % 4)) for i in ROWS], pa.list_(pa.int32())),
            "point": pa.array([[i, i + 1] for i in ROWS], pa.list_(pa.float32(), 2)),
            "image": images,
            "cost": pa.array([decimal.Decimal(i) for i in ROWS], pa.decimal128(5, 2)),
        }
    )


def write_quirks() -> None:
    far = [datetime.datetime(*day) for day in [(2020, 1, 1), (9999, 12, 31), (1, 1, 1)]]
    columns = {
        "far": pa.array(far, pa.timestamp("us")),
        "fine": pa.array([1, 2, 3], pa.timestamp("ns")),
        "wait": pa.array([90_000, 0, 1], pa.duration("ms")),
    }
    path = CASES / "quirks.parquet"
    parquet.write_table(pa.table(columns), path, use_deprecated_int96_timestamps=True)
    points = pl.Series("point", [[1, 2], None, [3, 4]], pl.Array(pl.Float64, 2))
    points.to_frame().write_parquet(CASES / "null_list.parquet")


def write_chats() -> None:
    first = [
        {"role": "user", "content": "Hi", "more": {"ids": [1, 2]}},
        {"role": "assistant", "content": "Hello", "more": {"ids": [3, 4]}},
    ]
    gaps = [None, {"role": "user", "content": None, "more": None}]
    parquet.write_table(pa.table({"messages": [first, [], gaps]}), CASES / "chats.parquet")


def main() -> None:
    CASES.mkdir(exist_ok=True)
    rows = table()
    for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]:
        path = CASES / f"pyarrow_{codec}.parquet"
        options = {"write_page_checksum": True, "write_statistics": False}
        parquet.write_table(rows, path, compression=codec, row_group_size=4, **options)
        name = "uncompressed" if codec == "none" else codec
        frame = pl.DataFrame(rows)
        frame.write_parquet(CASES / f"polars_{codec}.parquet", compression=name, statistics=False)
    parquet.write_table(pa.table({"price": ["1"], "id": [1.5]}), CASES / "other.parquet")
    parquet.write_table(pa.table({"id": pa.array([1], pa.int32())}), CASES / "narrow.parquet")
    parquet.write_table(rows.select(["id"]).slice(0, 0), CASES / "empty.parquet")
    write_quirks()
    write_chats()


if __name__ == "__main__":
    main()
