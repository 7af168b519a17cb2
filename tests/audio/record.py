"""Records cases/ with soundfile and torchaudio: python record.py. The sounds are made up here."""

from pathlib import Path

import numpy as np
import soundfile
import torch
from torchaudio import functional, transforms

CASES = Path(__file__).resolve().parent / "cases"
OPTIONS = {
    "usual": {"hop_length": 160},
    "defaults": {},
    "slaney": {"n_fft": 512, "win_length": 400, "hop_length": 160, "norm": "slaney",
               "mel_scale": "slaney", "f_min": 20, "f_max": 7600},
    "uncentred": {"n_fft": 360, "center": False, "window_fn": torch.hamming_window, "power": 1.0},
    "odd": {"n_fft": 551, "win_length": 300, "pad_mode": "constant",
            "window_fn": torch.blackman_window},
    "rectangular": {"n_fft": 154, "hop_length": 300, "window_fn": torch.ones},
}


def voice(count, rate, seed):
    """A gliding tone with overtones over noise, which swells and fades."""
    time = np.arange(count) / rate
    phase = 2 * np.pi * (120 * time + 20 * np.sin(3 * time + seed))
    tone = sum(np.sin(k * phase) / k for k in range(1, 12)) * np.sin(5 * time + 1) ** 2
    return (0.3 * tone + 0.01 * np.random.default_rng(seed).normal(size=count)).astype(np.float32)


def whisper(sound, bins):
    spectrum = torch.stft(sound, 400, 160, window=torch.hann_window(400), return_complex=True)
    filters = functional.melscale_fbanks(201, 0, 8000, bins, 16000, "slaney", "slaney")
    levels = (spectrum[:, :-1].abs().square().T @ filters).clamp(min=1e-10).log10()
    return (torch.maximum(levels, levels.max() - 8) + 4) / 4


def main():
    CASES.mkdir(exist_ok=True)
    sound = torch.from_numpy(voice(3333, 16000, 1))
    expected = {"sound": sound}
    for name, options in OPTIONS.items():
        mel = transforms.MelSpectrogram(16000, n_mels=40, **options)
        for length in [201, 399, 3333]:
            if length >= options.get("n_fft", 0) or name == "odd" or length == 399:
                expected[f"{name}_{length}"] = mel(sound[:length]).T
    expected["whisper"] = whisper(sound, 80)
    expected["whisper_padded"] = whisper(torch.nn.functional.pad(sound, (0, 16000 - 3333)), 128)
    stereo = np.stack([voice(2400, 8000, 2), voice(2400, 8000, 3)], axis=1)
    for name, subtype in [("16.wav", "PCM_16"), ("ulaw.wav", "ULAW"), ("24.flac", "PCM_24"),
                          ("vorbis.ogg", "VORBIS"), ("opus.ogg", "OPUS"), ("layer3.mp3", None)]:
        soundfile.write(CASES / name, stereo, 8000, subtype)
        expected[name] = soundfile.read(CASES / name, dtype="float32")[0].T
    arrays = {name: np.ascontiguousarray(values) for name, values in expected.items()}
    np.savez_compressed(CASES / "expected.npz", **arrays)


if __name__ == "__main__":
    main()
