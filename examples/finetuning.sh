#!/usr/bin/env bash
# finetuning.sh PROGRAM [CHATS TOKENIZER]: with none given, makes chats of a dictionary's entries, for Qwen's tokenizer.
set -euo pipefail
(($# == 1)) || exec "$@"
chats=$(mktemp)
trap 'rm -f "$chats"' EXIT
zcat /usr/share/dictd/devil.dict.dz | jq -Rsc '
  split("\n\n")[] | capture("^(?<word>[A-Z]+), [a-z.]+ +(?<meaning>[\\s\\S]+)") |
  {messages: [{role: "user", content: "What is \(.word | ascii_downcase)?"}, {role: "assistant", content: .meaning}]}' >"$chats"
"$1" "$chats" "$SLUICE_MODELS/qwen2_5/tokenizer.json"
