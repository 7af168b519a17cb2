"""`photos` with TrivialAugment, erasing and mixup."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

from .common import Case, batch_case
from .photos import BATCH, MEAN, SIDE, STD, N


def torch_tuned() -> Iterator[Case]:
    """torchvision decodes and augments in uint8, and the workers mix their own batches."""
    import torch
    import torchvision
    from torchvision.io import decode_image
    from torchvision.transforms import v2

    torch.set_num_threads(1)
    steps = [v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip(), v2.TrivialAugmentWide()]
    steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD, inplace=True)]
    steps += [v2.RandomErasing(inplace=True)]
    data = torchvision.datasets.ImageFolder(".", v2.Compose(steps))
    data.loader = lambda path: decode_image(path, mode="RGB")
    mixup = v2.MixUp(alpha=0.2, num_classes=12)

    def collate(rows: list[Any]) -> Any:
        return mixup(*torch.utils.data.default_collate(rows))

    def digest(batch: Any) -> float:
        return float(np.asarray(batch[1], np.float64).sum(axis=0) @ np.arange(1, 13))

    loader = torch.utils.data.DataLoader(
        data, BATCH, shuffle=True, num_workers=2, persistent_workers=True, collate_fn=collate
    )
    yield batch_case(torchvision.__version__, 2, N, lambda: loader, digest)
