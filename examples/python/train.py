"""Trains a PyTorch model on 2 ranks, which are killed in mid-epoch, and ends the job on 1."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

import loader
import torch
import torch.distributed as dist

EPOCHS = 2
SAVE_AT = 600


def train(folder: Path, rank: int, ranks: int, killed_at: int | None = None) -> torch.nn.Module:
    """Goes on from the checkpoint in the folder, if there is one, and logs each step's rows."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", f"file://{folder}/meeting-{ranks}", rank=rank, world_size=ranks)
    torch.set_num_threads(1)
    torch.manual_seed(1)
    layers = [torch.nn.Flatten(), torch.nn.Linear(784, 128), torch.nn.ReLU()]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(128, 10))
    optimizer = torch.optim.Adam(model.parameters())
    batches = loader.fashion("train", rank=rank, ranks=ranks).as_torch()
    step = 0
    if (folder / "job.pt").exists():
        saved = torch.load(folder / "job.pt")
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        batches.load_state_dict(saved["batches"])  # One state for each rank that saved.
        step = saved["step"]
        print(f"resuming at step {step} on {ranks} rank")

    parallel = torch.nn.parallel.DistributedDataParallel(model)
    while batches.epoch < EPOCHS:
        for batch in batches:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(parallel(batch["x"]), batch["y"]).backward()
            optimizer.step()
            torch.save(batch["row"], folder / f"rows-{step}-{ranks}-{rank}.pt")
            step += 1
            if step == SAVE_AT:
                states = [None] * ranks
                dist.all_gather_object(states, batches.state_dict())
                parts = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
                if rank == 0:
                    torch.save({"step": step, "batches": states, **parts}, folder / "job.pt")
            if step == killed_at:
                dist.barrier()
                os.kill(os.getpid(), signal.SIGKILL)
    dist.destroy_process_group()
    return model


def rows_of(folder: Path, step: int) -> list[int]:
    """Of all ranks together, in the run that the model has kept."""
    files = folder.glob(f"rows-{step}-{2 if step < SAVE_AT else 1}-*.pt")
    return sorted(row for file in files for row in torch.load(file).tolist())


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder, spawn = Path(name), multiprocessing.get_context("spawn")
        job = [spawn.Process(target=train, args=(folder, rank, 2, SAVE_AT + 20)) for rank in (0, 1)]
        for process in job:
            process.start()
        for process in job:
            process.join()
        was_killed = (folder / "job.pt").exists()
        model = train(folder, 0, 1)
        unbroken = loader.fashion("train")
        steps = [sorted(batch["row"].tolist()) for _ in range(EPOCHS) for batch in unbroken]
        same = sum(rows_of(folder, step) == rows for step, rows in enumerate(steps))
    test = next(iter(loader.fashion("t10k", batch=10_000).as_torch()))
    print(f"test accuracy {(model(test['x']).argmax(1) == test['y']).float().mean():.3f}")
    print(f"{same} of {len(steps)} steps had the examples of an unbroken run")
    return 0 if was_killed and same == len(steps) else 1


if __name__ == "__main__":
    sys.exit(main())
