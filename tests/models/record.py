#!/usr/bin/env python3
"""record.py FOLDER: writes expected.json, from the tokenizers that `tests/run models` has fetched.

Run it with conda-forge's tokenizers and jinja2.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import jinja2
from tokenizers import Tokenizer

HERE = Path(__file__).resolve().parent
TEXTS = json.loads((HERE.parent / "tokenizer/cases/expected.json").read_text())["texts"]
NEWER = "\U00010d50\U00010d70 x\U0001e5f1\u0897y \U0002ebf0\U00016d40's <s> a</s><bos>\n\n>▁</ > </"
CHATS = [
    [("system", " Be brief. "), ("user", "\nWhat is 2+2?"), ("assistant", "\n 4 \n")],
    [("system", "你好"), ("user", ""), ("assistant", ""), ("user", "Hi\x1f"), ("assistant", "Hi!")],
]
CHAT_MODELS = {"llama3": "<|begin_of_text|>", "gemma3": "<bos>", "qwen2_5": ""}
# The packaged template asks for an answer whether or not it is told to.
LLAMA_PROMPT = "<|start_header_id|>assistant<|end_header_id|>\n\n"


def digest(ids: list[int]) -> int:
    return sum((place + 1) * each for place, each in enumerate(ids))


def main(folder: Path) -> None:
    texts = [*TEXTS, NEWER, " ".join(TEXTS)]
    digests, chats = {}, {}
    for path in sorted(folder.glob("*/tokenizer.json")):
        name, tokenizer = path.parent.name, Tokenizer.from_file(str(path))
        digests[name] = [digest(tokenizer.encode(text).ids) for text in texts]
        if name in CHAT_MODELS:
            settings = json.loads((path.parent / "tokenizer_config.json").read_text())
            template = jinja2.Template(settings["chat_template"], trim_blocks=True)
            chats[name] = []
            for chat in CHATS:
                messages = [{"role": role, "content": content} for role, content in chat]
                text = template.render(messages=messages, bos_token=CHAT_MODELS[name])
                ids = tokenizer.encode(text.removesuffix(LLAMA_PROMPT), add_special_tokens=False)
                chats[name].append(ids.ids)
    expected = {"newer": NEWER, "digests": digests, "messages": CHATS, "chats": chats}
    (HERE / "expected.json").write_text(json.dumps(expected, separators=(",", ":")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
