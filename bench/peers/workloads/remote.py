"""The photographs and the table, from the server that our side has started at $SLUICE_SERVER."""

from __future__ import annotations

import io
import os
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator

from . import parquet, photos
from .common import Case, batch_case

SHARDS = 8


def make_inputs() -> None:
    """From the inputs of the three workloads, whose folders are beside this one."""
    for path in [*Path("../tokens").iterdir(), Path("../parquet") / parquet.FILE]:
        shutil.copy(path, path.name)
    paths = sorted(Path("../photos").glob("*/*.jpg"), key=lambda path: path.name)
    for shard in range(SHARDS):
        with tarfile.open(f"photos-{shard}.tar", "w", format=tarfile.USTAR_FORMAT) as out:
            for path in paths[shard::SHARDS]:
                label = path.parent.name.removeprefix("class").encode()
                for extension, data in [("jpg", path.read_bytes()), ("cls", label)]:
                    member = tarfile.TarInfo(f"{path.stem}.{extension}")
                    member.size = len(data)
                    out.addfile(member, io.BytesIO(data))


def webdataset() -> Iterator[Case]:
    """Two workers, each with its own shards. torchvision decodes and resizes, in uint8."""
    import torch
    import webdataset as wds
    from torchvision.io import decode_image

    transform = photos.torch_transform()

    def prepare(sample: dict[str, Any]) -> tuple[Any, int]:
        stored = torch.frombuffer(bytearray(sample["jpg"]), dtype=torch.uint8)
        return transform(decode_image(stored, mode="RGB")), int(sample["cls"])

    urls = f"{os.environ['SLUICE_SERVER']}/data/public/photos-{{0..{SHARDS - 1}}}.tar"
    data = wds.WebDataset(urls, shardshuffle=SHARDS).map(prepare)
    loader = torch.utils.data.DataLoader(data, photos.BATCH, num_workers=2, persistent_workers=True)
    case = batch_case(wds.__version__, 2, photos.N, lambda: loader, photos.digest)
    yield replace(case, part="photos")


def pyarrow() -> Iterator[Case]:
    """Its own S3 client, which fetches the columns ahead."""
    from pyarrow import fs

    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    server = os.environ["SLUICE_SERVER"]
    store = fs.S3FileSystem(anonymous=True, region="us-east-1", endpoint_override=server)
    case = parquet.pyarrow_case(f"data/public/{parquet.FILE}", filesystem=store, pre_buffer=True)
    yield replace(case, part="parquet")
