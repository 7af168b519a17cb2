#!/usr/bin/env python3
"""Writes cases/: small image files, and in expected.npz what Pillow and torchvision make of them.

Run it with conda-forge's pillow and torchvision. A key's words say what was done.
"""

from __future__ import annotations

import struct
import zlib
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as tv

CASES = Path(__file__).resolve().parent / "cases"
HEIGHT, WIDTH = 37, 53
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
FILTERS = {"nearest": Image.NEAREST, "bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC}
# The first row, first column and steps of each pass of an interlaced PNG.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4)]
ADAM7 += [(2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def scene() -> np.ndarray:
    """Gradients, hard edges and noise, in four channels."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    checks = (x // 5 + y // 3) % 2 * 255
    pixels = np.dstack([x * 4, checks, 255 - y * 6, (x + y) * 2]).astype(np.uint8)
    pixels[20:, 30:] = np.random.default_rng(1).integers(0, 256, pixels[20:, 30:].shape)
    return pixels


def write_png(name: str, pixels: np.ndarray, color_type: int, interlaced: bool) -> None:
    """Pillow writes neither interlaced files nor 16-bit colour."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        checksum = struct.pack(">I", zlib.crc32(kind + data))
        return struct.pack(">I", len(data)) + kind + data + checksum

    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for y, x, dy, dx in passes for row in pixels[y::dy, x::dx]]
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    depth = 8 * pixels.itemsize
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, depth, color_type, 0, 0, interlaced)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    (CASES / name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def write_files(pixels: np.ndarray) -> None:
    rgba = Image.fromarray(pixels)
    rgb = rgba.convert("RGB")
    for subsampling, name in enumerate(["444", "422", "420"]):
        rgb.save(CASES / f"baseline_{name}.jpg", quality=90, subsampling=subsampling)
    rgb.save(CASES / "progressive.jpg", progressive=True)
    rgb.save(CASES / "restarts.jpg", restart_marker_blocks=2)
    rgb.convert("L").save(CASES / "grey.jpg")
    Image.frombytes("CMYK", rgba.size, pixels.tobytes()).save(CASES / "cmyk.jpg")
    for mode in ["1", "L", "LA", "RGB", "RGBA"]:
        rgba.convert(mode).save(CASES / f"mode_{mode.lower()}.png")
    rgb.quantize(16).save(CASES / "palette.png")
    rgb.quantize(40).save(CASES / "palette_alpha.png", transparency=bytes(range(0, 200, 5)))
    write_png("interlaced.png", pixels[..., :3], 2, True)
    write_png("deep.png", (pixels.astype(np.uint16) * 256 + 200).astype(">u2"), 6, False)
    depths = np.arange(HEIGHT * WIDTH).reshape(HEIGHT, WIDTH) * 1000
    write_png("depth.png", depths.astype(">u2"), 0, False)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        extension = "png" if orientation == 7 else "jpg"
        rgb.crop((20, 10, 45, 28)).save(CASES / f"turned_{orientation}.{extension}", exif=exif)


def record_decoding(expected: dict[str, np.ndarray]) -> None:
    expected["indices"] = np.atleast_3d(np.asarray(Image.open(CASES / "palette.png")))
    for path in sorted({*CASES.glob("*.jpg"), *CASES.glob("*.png")} - {CASES / "depth.png"}):
        image = ImageOps.exif_transpose(Image.open(path))
        for channels, mode in MODES.items():
            converted = image.convert("RGBA").convert(mode)
            expected[f"decode {path.name} {channels}"] = np.atleast_3d(np.asarray(converted))


def record_geometry(rgb: Image.Image, expected: dict[str, np.ndarray]) -> None:
    for name, method in FILTERS.items():
        for height, width in [(37, 53), (24, 24), (7, 11), (50, 61), (1, 1), (40, 9)]:
            resized = rgb.resize((width, height), method)
            expected[f"resize {name} {height} {width}"] = np.asarray(resized)
        turned = tv.affine(rgb, 25, [3, -2], 1.2, [10, -5], method, fill=[7] * 3)
        expected[f"affine {name}"] = np.asarray(turned)
    expected["resize_shorter"] = np.asarray(tv.resize(rgb, [20]))
    for height, width in [(20, 20), (22, 18), (40, 58), (10, 60)]:
        expected[f"center_crop {height} {width}"] = np.asarray(tv.center_crop(rgb, [height, width]))


def record_colors(rgb: Image.Image, expected: dict[str, np.ndarray]) -> None:
    image: torch.Tensor = tv.pil_to_tensor(rgb)
    for name in ["brightness", "contrast", "saturation", "hue"]:
        for amount in [-0.4, 0.15] if name == "hue" else [0.5, 1.7]:
            changed = getattr(tv, f"adjust_{name}")(image, amount)
            expected[f"color {name} {amount}"] = changed.permute(1, 2, 0).contiguous().numpy()


def record_recipes(rgb: Image.Image, expected: dict[str, np.ndarray]) -> None:
    image: torch.Tensor = tv.pil_to_tensor(rgb)
    dim = image // 3 + 20
    made = {
        "tone grayscale": tv.rgb_to_grayscale(image),
        "tone solarize": tv.solarize(image, 128),
        "tone posterize": tv.posterize(image, 3),
        "tone equalize": tv.equalize(dim),
        "tone autocontrast": tv.autocontrast(dim),
        "tone adjust_sharpness": tv.adjust_sharpness(image, 1.7),
        "tone gaussian_blur": tv.gaussian_blur(image, [9, 9], [1.5, 1.5]),
    }
    # In the order of the policy's operations, each with its amount as we state it.
    policy, amounts = v2.TrivialAugmentWide(), [0, 0.3125, -0.6875, 7, -5, 31.5]
    amounts += [1.4, 0.3, 1.6, 0.2, 3, 0.4, 0, 0]
    for number, (name, amount) in enumerate(zip(policy._AUGMENTATION_SPACE, amounts)):
        magnitude = amount - 1 if 6 <= number <= 9 else amount
        made[f"policy {number} {amount}"] = policy._apply_image_or_video_transform(
            dim, name, magnitude, policy.interpolation, policy._fill
        )
    for key, changed in made.items():
        expected[key] = changed.permute(1, 2, 0).contiguous().numpy()


def main() -> None:
    CASES.mkdir(exist_ok=True)
    write_files(scene())
    rgb = Image.open(CASES / "mode_rgb.png")
    expected: dict[str, np.ndarray] = {}
    record_decoding(expected)
    record_geometry(rgb, expected)
    record_colors(rgb, expected)
    record_recipes(rgb, expected)
    np.savez_compressed(CASES / "expected.npz", **expected)


if __name__ == "__main__":
    main()
