"""FLAC files to bucketed, padded batches of log-mel features, as for training on LibriSpeech."""

from __future__ import annotations

import random
from bisect import bisect
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import soundfile

from .common import Case, batch_case

N, BATCH, RATE, HOP, BOUNDARIES = 512, 16, 16_000, 160, [500, 900, 1300]
PROMPTS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")


def make_inputs() -> None:
    speech = np.concatenate([soundfile.read(path)[0] for path in sorted(PROMPTS.rglob("*.wav"))])
    draws = np.random.default_rng(1)
    for i in range(N):
        count = draws.integers(RATE, 8 * RATE)  # The prompts are at half of the rate.
        start = draws.integers(len(speech) - count)
        doubled = np.fft.irfft(np.fft.rfft(speech[start : start + count]), 2 * count)
        soundfile.write(f"{i:03}.flac", doubled + draws.normal(0, 0.001, 2 * count), RATE)


def _torch_case(workers: int) -> Case:
    """The lengths are known beforehand, as from a manifest, so each worker makes whole batches."""
    import torch
    import torchaudio

    torch.set_num_threads(1)
    mel = torchaudio.transforms.MelSpectrogram(RATE, n_fft=400, hop_length=HOP, n_mels=80)
    buckets: dict[int, list[str]] = {}
    for name in random.Random(1).sample([f"{i:03}.flac" for i in range(N)], N):
        frames = soundfile.info(name).frames // HOP + 1
        buckets.setdefault(bisect(BOUNDARIES, frames), []).append(name)
    groups = [each[i : i + BATCH] for each in buckets.values() for i in range(0, len(each), BATCH)]

    @torch.inference_mode()
    def load(names: list[str]) -> Any:
        sounds = (torch.from_numpy(soundfile.read(name, dtype="float32")[0]) for name in names)
        features = [mel(sound).add_(1e-6).log_().T for sound in sounds]
        return torch.nn.utils.rnn.pad_sequence(features, batch_first=True)

    def digest(batch: Any) -> float:
        return float(batch.double().abs().sum())

    loader = torch.utils.data.DataLoader(
        groups, None, collate_fn=load, num_workers=workers, persistent_workers=workers > 0
    )
    return batch_case(torchaudio.__version__, max(workers, 1), N, lambda: loader, digest)


def torch_1() -> Iterator[Case]:
    yield _torch_case(workers=0)


def torch_2() -> Iterator[Case]:
    yield _torch_case(workers=2)
