"""JPEG files of a camera's size."""

from __future__ import annotations

from .photos import SOURCES


def make_inputs() -> None:
    from PIL import Image

    for path in sorted(SOURCES.glob("*.jpg")):
        photo = Image.open(path).convert("RGB").resize((3264, 2448), Image.Resampling.BICUBIC)
        photo.save(path.name, quality=92)
