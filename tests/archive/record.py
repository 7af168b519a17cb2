#!/usr/bin/env python3
"""Writes cases/ with Python's tarfile, GNU tar and the zstd, xz, bzip2 and lz4 programs."""

from __future__ import annotations

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
LONG = "d" * 120 + "/\u732b"
MEMBERS = {
    "x^0.jpg": b"first",
    "x^0.cls": b"3\n",
    "README": b"no key",
    "__meta__/a.json": b"{}",
    "v1.0/1.cls": b"4",
    "v1.0/._1.PNG": b"hidden",
    "v1.0/1.PNG": b"second",
    "v1.0/1.seg.png": b"mask",
    f"{LONG}.jpg": b"third",
    f"{LONG}.cls": b"5",
}
PROGRAMS = {"zst": "zstd", "xz": "xz", "bz2": "bzip2", "lz4": "lz4", "gz": "gzip"}


def write_tar(name: str, members: list[tuple[str, bytes | None]]) -> None:
    """A member without bytes is a link."""
    with tarfile.open(CASES / name, "w", format=tarfile.PAX_FORMAT) as tar:
        for path, data in members:
            info = tarfile.TarInfo(path)
            info.size = len(data or b"")
            if data is None:
                info.type, info.linkname = tarfile.SYMTYPE, "elsewhere"
            tar.addfile(info, io.BytesIO(data or b""))


def compress(name: str, data: bytes) -> None:
    for extension, program in PROGRAMS.items():
        packed = subprocess.check_output([program, "-c"], input=data)
        (CASES / f"{name}.{extension}").write_bytes(packed)


def main() -> None:
    CASES.mkdir(exist_ok=True)
    write_tar("pax.tar", list(MEMBERS.items()))
    faults = [("a.cls", b"1"), ("b.cls", b"cat"), ("c.txt", b""), ("d.cls", None)]
    write_tar("faults.tar", [*faults, ("e.cls", b"1"), ("e.CLS", b"2"), ("f.cls", b"6")])
    write_tar("apart.tar", [("a.jpg", b"a"), ("b.jpg", b"b"), ("a.cls", b"1"), ("b.cls", b"2")])
    with tempfile.TemporaryDirectory() as folder:
        for name, data in MEMBERS.items():
            (Path(folder) / name).parent.mkdir(exist_ok=True)
            (Path(folder) / name).write_bytes(data)
        fixed = ["--format=gnu", "--no-recursion", "--mtime=@0", "--owner=:0", "--group=:0"]
        command = ["tar", "-cf", str(CASES / "gnu.tar"), *fixed, "v1.0", *MEMBERS]
        subprocess.check_call(command, cwd=folder)
    compress("gnu.tar", (CASES / "gnu.tar").read_bytes())
    rows = b"id\n" + b"".join(b"%d\n" % (i % 7) for i in range(100_000))
    compress("rows.csv", rows)
    odd = {"long_window.zst": ["zstd", "--long=31"], "old_format.lz4": ["lz4", "-l"]}
    for name, program in odd.items():
        (CASES / name).write_bytes(subprocess.check_output([*program, "-c"], input=rows))
    compress("empty", b"")


if __name__ == "__main__":
    main()
