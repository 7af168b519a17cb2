#!/usr/bin/env python3
"""Records what NumPy gives for the cases of numpy_test.cpp, into cases.json beside it."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np


def logsumexp(x: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    return np.logaddexp.reduce(x.astype(np.float64), axis=axis)


def cases() -> dict[str, np.ndarray]:
    random = np.random.RandomState(0)
    shapes = {"x": (2, 3, 20), "y": (2, 20, 5), "z": (2, 4, 20), "w": (20, 5), "v": (20,)}
    floats = {name: random.randint(-99, 99, shape) / 32 for name, shape in shapes.items()}
    x, y, z, w, v = floats.values()
    ids = random.randint(0, 20, (2, 3))
    n = random.randint(-4, 5, (2, 3, 3))
    heads = x.reshape(2, 3, 4, 5).transpose(0, 2, 1, 3)
    order = np.argsort(-x, axis=-1, kind="stable")
    equations = {
        "btd,bsd->bts": (x, z),
        "btd,bde->ebt": (x, y),
        "btd,bde->teb": (x, y),
        "btd,bsd->ts": (x, z),
        "btd,btd->bt": (x, x),
        "btd,de->e": (x, w),
        "d,ie->die": (v, w),
        "...d,de": (x, w),
        "btd,de,bfe->btf": (x, w, y),
        "bii->bi": (n,),
        "bii->": (n,),
        "bij,bjk->bik": (n, n),
        "bhtd,bhsd->bhts": (heads, heads),
    }
    return {
        **floats,
        "ids": ids,
        "n": n,
        **{text: np.einsum(text, *operands) for text, operands in equations.items()},
        "x @ y": x @ y,
        "x @ w": x @ w,
        "x @ v": x @ v,
        "v @ y": v @ y,
        "w.T @ y": w.T @ y,
        "x @ z.T": x @ z.transpose(0, 2, 1),
        "heads": heads,
        "merged": x.transpose(1, 2, 0).reshape(3, 1, 40),
        "flattened": x.transpose(2, 0, 1).reshape(20, 6),
        "take rows": np.take(w, ids, 0),
        "take columns": np.take(x, ids, 2),
        "take computed": np.take(y * 2, ids, 1)[:, :, ::-1, 1:4],
        "take one": np.take(y, 7, 1),
        "take_along last": np.take_along_axis(x, ids[..., None], 2),
        "take_along middle": np.take_along_axis(y + 1, np.repeat(ids[..., None], 5, 2), 1),
        "stack": np.stack([x, -x, x + 1], 1),
        "stack last": np.stack([v, v * 2], -1),
        "sum": x.sum((0, 2)),
        "mean": x.mean((0, 1)),
        "centred": x - x.max(1, keepdims=True),
        "any": (n > 3).any((1, 2)),
        "variance": x.var(-1),
        "variance of all": x.var(),
        "logsumexp": logsumexp(x * 100, (1, 2)),
        "cumsum": x.cumsum(-1),
        "cumsum of integers": n.cumsum(0),
        "argsort": np.argsort(n, axis=1, kind="stable"),
        "argsort descending": order,
        "top indices": order[..., :3],
        "top values": np.take_along_axis(x, order[..., :3], -1),
        "arange": np.arange(7, -9, -3),
        "arange of floats": np.arange(0.5, 2, 0.4),
        "sequence_mask": np.arange(12) < ids[..., None],
    }


def main() -> None:
    lines = []
    for name, result in cases().items():
        values = [float(f"{value:.9g}") for value in np.ravel(result).astype(np.float64)]
        case = json.dumps({"shape": np.shape(result), "values": values}, separators=(",", ":"))
        lines.append(f"{json.dumps(name)}:{case}")
    Path(__file__).with_name("cases.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
