#!/usr/bin/env python3
"""Writes the table of tokenizer/unicode_table.hpp, and checks it against Hugging Face's patterns.

Run it with Python 3.11, whose own Unicode is 14, and conda-forge's unicodedata2=16 and tokenizers.
"""

from __future__ import annotations

import textwrap
import unicodedata
from itertools import groupby
from pathlib import Path

import unicodedata2
from tokenizers import Regex, normalizers

HEADER = Path(__file__).resolve().parents[2] / "include/sluice/tokenizer/unicode_table.hpp"
DECOMPOSE = normalizers.NFKD()


def describe(character: str) -> str:
    category = unicodedata2.category(character)
    if category == "Cs":
        return category
    is_new = category == "Cn" or category != unicodedata.category(character)
    probe = f"\u0345{character}\u0334"
    is_unknown = DECOMPOSE.normalize_str(probe) != unicodedata2.normalize("NFKD", probe)
    return category + "+" * is_new + "!" * is_unknown


def main() -> None:
    assert (unicodedata.unidata_version, unicodedata2.unidata_version) == ("14.0.0", "16.0.0")
    everything = [chr(code) for code in range(0x110000)]
    text = "".join(c for c in everything if unicodedata2.category(c) != "Cs")
    for name in ["Lu", "Ll", "L", "M", "N", "P", "S"]:
        kept = normalizers.Replace(Regex(rf"\P{{{name}}}+"), "").normalize_str(text)
        assert kept == "".join(c for c in text if unicodedata2.category(c).startswith(name)), name

    runs = [(kind, len(list(run))) for kind, run in groupby(map(describe, everything))]
    table = "".join(kind + (str(count) if count > 1 else "") for kind, count in runs)
    lines = "\n".join(f'    "{line}"' for line in textwrap.wrap(table, 112))
    start, rest = HEADER.read_text().split("=\n", 1)
    HEADER.write_text(f"{start}=\n{lines};{rest.split(';', 1)[1]}")


if __name__ == "__main__":
    main()
