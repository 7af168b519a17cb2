"""Checks that NumPy and TensorFlow read what write.cpp wrote."""

import numpy as np
import tensorflow as tf

x = np.array([[1.5, -2], [3, 4]], np.float32)
arrays = {
    "float32": x,
    "float16": x.astype(np.float16),
    "bool": x[0] > 0,
    "scalar": np.array(-7),
    "empty": np.zeros((0, 3), np.uint8),
    "text": np.array(["", "水門🌊"]),
}
for name, expected in arrays.items():
    np.testing.assert_array_equal(np.load(f"{name}.npy"), expected, strict=True)

features = {
    "id": tf.io.FixedLenFeature((), tf.int64),
    "x": tf.io.FixedLenFeature((2, 2), tf.float32),
    "raw": tf.io.FixedLenFeature((), tf.string),
    "none": tf.io.FixedLenFeature((0,), tf.int64),
}
for name, compression in (("a.tfrecord", ""), ("a.tfrecord.gz", "GZIP")):
    (records,) = tf.data.TFRecordDataset(name, compression).batch(10)
    parsed = tf.io.parse_example(records, features)
    np.testing.assert_array_equal(parsed["id"], [-1, 0, 1])
    np.testing.assert_array_equal(parsed["x"], [x] * 3)
    np.testing.assert_array_equal(tf.io.decode_raw(parsed["raw"], tf.float32), [x.ravel()] * 3)
print("NumPy and TensorFlow read every file")
