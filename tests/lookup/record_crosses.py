"""Records crosses.csv with TensorFlow: python record_crosses.py."""

import csv
from itertools import product
from pathlib import Path

import tensorflow as tf

WORDS = ["", "Oslo", "水門", "a word of more than sixty-four bytes, which is hashed in another way"]
with open(Path(__file__).with_name("crosses.csv"), "w", newline="") as file:
    out = csv.writer(file, lineterminator="\n")
    out.writerow(["word", "number", "buckets", "pair", "triple"])
    for word, number, buckets in product(WORDS, [0, -1, 2**62 + 5], [1_000_000, 2**63 - 1]):
        a, b = tf.constant([[word]]), tf.constant([[number]], tf.int64)
        ids = [tf.sparse.cross_hashed(each, buckets).values[0] for each in ([a, b], [b, a, a])]
        out.writerow([word, number, buckets, *map(int, ids)])
