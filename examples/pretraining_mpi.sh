#!/usr/bin/env bash
# pretraining_mpi.sh PROGRAM [TOKENIZER]: a job that is killed on 4 ranks and goes on with 2 gives, at every step, the
# tokens of one that stops and goes on with 1. Both change their weights at the restart. The tokenizer must have the token <|end|>.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tokenizer=${2:-$root/tests/tokenizer/cases/llama3.json}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# write_shards NAME SEPARATOR COUNT: cuts standard input into documents, and deals them out to files of JSON lines.
write_shards() {
  local shard
  jq -Rsc --arg separator "$2" 'split($separator)[] | {text: .}' >"$folder/all"
  for ((shard = 1; shard <= $3; ++shard)); do sed -n "$shard~$3p" "$folder/all" >"$folder/$1-$shard.jsonl"; done
}
cat /usr/share/games/fortunes/*.u8 | write_shards fortunes $'\n%\n' 16
zcat /usr/share/dictd/devil.dict.dz | write_shards dictionary $'\n\n' 3 # Fewer files than lanes.

for last in 30 60; do "$root/.ci/ranks" 1 "$1" "$folder" "$tokenizer" unbroken "$last"; done
"$root/.ci/ranks" 4 "$1" "$folder" "$tokenizer" broken 60 35 2>/dev/null | grep 'ranks start' || echo 'broken: killed at step 35'
"$root/.ci/ranks" 2 "$1" "$folder" "$tokenizer" broken 60

# The steps between the last checkpoint and the kill were taken again, under the new weights.
steps_of() { { awk -F : '$1 < 30' "$folder/$1".from0.* && cat "$folder/$1".from30.*; } | sort; }
cmp <(steps_of unbroken) <(steps_of broken)
echo "each of the $(steps_of broken | cut -d : -f 1 | sort -u | wc -l) steps holds the same tokens in both runs"
