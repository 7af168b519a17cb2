"""English and Chinese to ids on one thread, with the tokenizers in $SLUICE_MODELS."""

from __future__ import annotations

import gzip
import json
import os
from pathlib import Path
from typing import Iterator

import numpy as np

from .common import Case, batch_case
from .tokens import SOURCES

os.environ["TOKENIZERS_PARALLELISM"] = "false"


def make_inputs() -> None:
    chinese = sorted((SOURCES / "translations/zh_CN").rglob("*.rst.gz"))
    english = [p for p in sorted(SOURCES.rglob("*.rst.gz")) if "translations" not in p.parts]
    for language, paths in [("english", english[::4]), ("chinese", chinese)]:
        rows = ({"text": gzip.decompress(path.read_bytes()).decode()} for path in paths)
        Path(f"{language}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def _digest(ids: list[int]) -> int:
    return int(np.array(ids, dtype=np.int64) @ (np.arange(len(ids)) % 7 + 1))


def hf_tokenizers() -> Iterator[Case]:
    """Without offsets. It keeps its cache between passes."""
    import tokenizers

    for path in sorted(Path(os.environ["SLUICE_MODELS"]).glob("*/tokenizer.json")):
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
        tokenizer.encode_special_tokens = True
        for language in ["english", "chinese"]:
            lines = Path(f"{language}.jsonl").read_text().splitlines()
            texts = [json.loads(line)["text"] for line in lines]

            def encode() -> Iterator[list[int]]:
                return (e.ids for e in tokenizer.encode_batch_fast(texts, add_special_tokens=False))

            size, part = sum(len(text.encode()) for text in texts), f"{path.parent.name}.{language}"
            yield batch_case(tokenizers.__version__, 1, size, encode, _digest, part)
