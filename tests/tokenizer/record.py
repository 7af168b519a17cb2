#!/usr/bin/env python3
"""Writes cases/: small tokenizers of several kinds, and the ids that each gives for some texts.

Run it with conda-forge's tokenizers, the library that fits them and gives the ids.
"""

from __future__ import annotations

import json
import random
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers
from tokenizers import pre_tokenizers as splits
from tokenizers import processors, trainers

CASES = Path(__file__).resolve().parent / "cases"
LLAMA = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
OTHERS = [r"\d{1,2}", r"\p{Han}+", r" ?[^(\s|[.,!?。])]+"]
BEHAVIORS = [
    splits.Split(".", "merged_with_previous"),
    splits.Split(" ", "merged_with_next"),
    splits.Split(Regex("[aeiou]"), "contiguous", invert=True),
    splits.Split(Regex(r"\p{Sm}"), "removed"),
    splits.Digits(individual_digits=True),
]
TEXTS = [
    "The river runs through the gate, and the gate's keeper doesn't mind. WE'LL see; they'Re here.",
    "今天的天气很好，我们去河边散步。水从闸门流过，一共１２３４５升。",
    "يجري النهر عبر البوابة، وَالحَارِسُ لا يمانع ١٢٣٤٥.",
    "Река течёт через шлюз. Ο ποταμός κυλά. नदी द्वार से बहती है। 강물이 흐른다. แม่น้ำไหล",
    "👩‍👩‍👧‍👦 family, 🇳🇴 flag, 👍🏽 and ❤️ x😀y",
    "int main() {\n\tfor (int i = 0; i < 1000000; ++i) x[i] += 3.14159;\r\n}\n\n    return;  \n",
    "a  b   c\t\td \n e\u00a0\u00a0f\u2003g\u3000\u3000h\u180e\u180ei\u0085j\u2028k\x1c\x1d l\v\f ",
    "cafe\u0301 \u212b \u1100\u1161\u11a8 \uac00\u11a7 a\u0323\u0307\u0328 \u0958 \ufb01 it'\u017f",
    "one<|end|>two <|end|> <|end|><|end <|end|>|> a  <mask>  b<think>caf\u00e9s cafe\u0301s",
    "=" * 150 + "\n" + "gate" * 70 + " " * 90 + "x\0y",
    "",
    " ",
]


def texts() -> list[str]:
    """The written ones, and mixtures of their pieces."""
    draw = random.Random(1)
    source = "".join(TEXTS[:9])

    def piece() -> str:
        start = draw.randrange(len(source))
        return draw.choice([source[start:][: draw.randint(1, 9)], draw.choice(" \n'1s")])

    return TEXTS + ["".join(piece() for _ in range(draw.randint(1, 12))) for _ in range(150)]


def fit(patterns: list[str], spaced: bool = False, nfc: bool = False) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    last = splits.ByteLevel(add_prefix_space=spaced, use_regex=not patterns)
    steps = [splits.Split(Regex(pattern), "isolated") for pattern in patterns]
    tokenizer.pre_tokenizer = splits.Sequence([*steps, last]) if steps else last
    tokenizer.normalizer = normalizers.NFC() if nfc else None
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=900,
        special_tokens=["<|end|>"],
        initial_alphabet=last.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(TEXTS, trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<|end|> $A", None, [("<|end|>", 0)])
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True, rstrip=True), "<|end|>|>"])
    tokenizer.add_tokens([AddedToken("<think>", normalized=False), "cafe\u0301s"])
    return tokenizer


def fit_characters(normalizer: Any, pre_tokenizer: Any) -> Tokenizer:
    """As SentencePiece's models are: rare characters fall back to their bytes."""
    tokenizer = Tokenizer(models.BPE(byte_fallback=True))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    trainer = trainers.BpeTrainer(vocab_size=400, limit_alphabet=90, show_progress=False)
    tokenizer.train_from_iterator(TEXTS, trainer)
    content = json.loads(tokenizer.to_str())
    vocabulary = content["model"]["vocab"]
    vocabulary.update({f"<0x{byte:02X}>": len(vocabulary) + byte for byte in range(256)})
    tokenizer = Tokenizer.from_str(json.dumps(content))
    tokenizer.add_special_tokens(["<|end|>"])
    tokenizer.add_tokens(["<think>"])
    return tokenizer


def main() -> None:
    files = {
        "gpt2": fit([]),
        "spaced": fit([], spaced=True),
        "llama3": fit([LLAMA]),
        "qwen": fit([LLAMA.replace("{1,3}", "")], nfc=True),
        "several": fit(OTHERS, spaced=True),
        "prepended": fit_characters(
            normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]), None
        ),
        "metaspace": fit_characters(normalizers.NFKC(), splits.Metaspace()),
        "first": fit_characters(None, splits.Metaspace(prepend_scheme="first", split=False)),
        "behaviors": fit_characters(None, splits.Sequence(BEHAVIORS)),
    }
    CASES.mkdir(exist_ok=True)
    ids = {}
    for name, fitted in files.items():
        content = json.loads(fitted.to_str())
        model = content["model"]
        if name == "gpt2":
            model["merges"] = [" ".join(pair) for pair in model["merges"]]
        if name == "llama3":  # Some tokens can then be had only whole.
            model.update(ignore_merges=True, merges=model["merges"][:400])
        path = CASES / f"{name}.json"
        path.write_text(json.dumps(content, ensure_ascii=False, separators=(",", ":")))
        tokenizer = Tokenizer.from_file(str(path))
        for key, as_text in [(name, False), (f"{name} as_text", True)]:
            tokenizer.encode_special_tokens = as_text
            chosen = TEXTS if as_text else texts()
            ids[key] = [tokenizer.encode(text, add_special_tokens=False).ids for text in chosen]
    expected = json.dumps({"texts": texts(), "ids": ids}, separators=(",", ":"))
    (CASES / "expected.json").write_text(expected)


if __name__ == "__main__":
    main()
