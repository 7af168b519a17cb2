"""Trains a PyTorch model from a sluice pipeline, stops in mid-epoch, and resumes."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import loader
import torch

EPOCHS = 2


def train(checkpoint: Path, stop_at: int | None = None) -> torch.nn.Module:
    """Goes on from the checkpoint, if there is one."""
    torch.manual_seed(1)
    layers = [torch.nn.Linear(784, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10)]
    model = torch.nn.Sequential(torch.nn.Flatten(), *layers)
    optimizer = torch.optim.Adam(model.parameters())
    batches = loader.fashion("train")
    parts = {"model": model, "optimizer": optimizer, "batches": batches}
    step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        step = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        print(f"resuming {batches} at step {step}")

    while step < EPOCHS * len(batches):
        for batch in batches:
            x, y = torch.from_dlpack(batch["x"]), torch.from_dlpack(batch["y"])
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()
            step += 1
            if step == stop_at:
                states = {name: part.state_dict() for name, part in parts.items()}
                torch.save({"step": step, **states}, checkpoint)
                return model
    return model


def main() -> int:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        unbroken = train(Path(folder) / "first.pt")
        train(Path(folder) / "second.pt", stop_at=300)
        resumed = train(Path(folder) / "second.pt")
    test = next(iter(loader.fashion("t10k", batch=10_000)))
    predicted = resumed(torch.from_dlpack(test["x"])).argmax(1).numpy()
    print(f"test accuracy {(predicted == test['y']).mean():.3f}")
    same = all(map(torch.equal, unbroken.parameters(), resumed.parameters()))
    print("the weights equal the unbroken run's" if same else "the weights differ")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
