#!/usr/bin/env python3
"""Writes cases/: small WebP, GIF and TIFF files, and in expected.npz Pillow's pixels for each.

Run it with conda-forge's pillow.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

CASES = Path(__file__).resolve().parent / "cases"


def main() -> None:
    CASES.mkdir(exist_ok=True)
    rgba = Image.open(CASES.parents[1] / "image/cases/mode_rgba.png").crop((20, 10, 45, 28))
    rgb, turned = rgba.convert("RGB"), Image.Exif()
    turned[0x0112] = 6
    frames = {"save_all": True, "append_images": [ImageOps.invert(rgb)]}
    rgb.save(CASES / "lossy.webp", exif=turned)
    rgba.save(CASES / "alpha.webp", lossless=True)
    rgb.save(CASES / "animated.webp", lossless=True, **frames)
    rgb.quantize(16).save(CASES / "interlaced.gif", transparency=3, interlace=True, optimize=False)
    rgb.save(CASES / "animated.gif", interlace=False, **frames)
    rgba.save(CASES / "alpha.tif", compression="tiff_lzw", strip_size=500)
    rgb.quantize(16).save(CASES / "palette.tif")
    rgb.convert("1").save(CASES / "fax.tif", compression="group4")
    expected = {}
    for path in sorted(path for path in CASES.iterdir() if path.suffix != ".npz"):
        if not path.name.startswith("depth"):
            image = ImageOps.exif_transpose(Image.open(path))
            expected[path.name] = np.asarray(image.convert("RGBA"))
    expected["indices"] = np.atleast_3d(np.asarray(rgb.quantize(16)))
    np.savez_compressed(CASES / "expected.npz", **expected)
    Image.fromarray(np.array([[0, 1000, 65535]], np.uint16)).save(CASES / "depth.tif")
    Image.fromarray(np.array([[0.5]], np.float32)).save(CASES / "depth_float.tif")


if __name__ == "__main__":
    main()
