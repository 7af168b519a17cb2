"""Reads the pipelines of module.cpp as a Python program would."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np
import pipelines


def rows(batches):
    return [int(row) for batch in batches for row in batch]


def run(program):
    """In an interpreter of its own, which must end by itself and print no error."""
    command = [sys.executable, "-c", "import pipelines\n" + program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    return done.returncode, done.stdout.strip(), done.stderr


class Elements(unittest.TestCase):
    def test_each_kind_of_value(self):
        import torch

        fields, words, nothing, small, sparse = next(iter(pipelines.kinds()))
        self.assertEqual((fields["x"].dtype, fields["x"].tolist()), (np.float32, [1, 2]))
        self.assertEqual(fields["flags"].tolist(), [False, True])
        half = torch.from_dlpack(fields["half"])
        self.assertEqual((half.dtype, half.tolist()), (torch.bfloat16, [1, 2]))
        self.assertEqual(torch.from_dlpack(fields["half"]).data_ptr(), half.data_ptr())
        self.assertEqual((words, nothing, small), (["é", b"\xff"], None, -3))
        self.assertEqual([part.tolist() for part in sparse.values()], [[[1]], [5], [3]])

    def test_arrays_share_memory_and_outlive_the_pipeline(self):
        batches = list(pipelines.shuffled(1000, 1))
        gc.collect()
        self.assertFalse(batches[0].flags.owndata)
        self.assertTrue(batches[0].flags.writeable)
        self.assertEqual(sorted(rows(batches)), list(range(1000)))

    def test_len_and_repr(self):
        self.assertEqual(len(pipelines.shuffled(count=10)), 3)
        self.assertEqual(repr(pipelines.shuffled(10)), "<shuffled: 3 of int64[?]>")
        self.assertIn("x: float32[time]", repr(pipelines.kinds()))
        self.assertRaises(TypeError, len, pipelines.never())

    def test_errors(self):
        self.assertRaisesRegex(ValueError, "shuffle", pipelines.shuffled, -1)
        self.assertRaisesRegex(OSError, "no file matches", pipelines.lines, "/missing")
        numbers = iter(pipelines.failing())
        self.assertEqual(next(numbers), 7)
        self.assertRaises(IndexError, next, numbers)
        self.assertEqual(list(numbers), [8])


class State(unittest.TestCase):
    def test_resumes_in_an_epoch_and_between_epochs(self):
        for steps in [0, 2, 5, 6]:
            first, second = pipelines.shuffled(20), pipelines.shuffled(20)
            batches = iter(first)
            for _ in range(steps):
                next(batches, None)
            second.load_state_dict(pickle.loads(pickle.dumps(first.state_dict())))
            if steps <= 5:
                self.assertEqual(rows(second), rows(batches))
            self.assertEqual(rows(second), rows(first))

    def test_refuses_another_pipeline(self):
        state = pipelines.shuffled(20, 1).state_dict()
        other = pipelines.shuffled(21, 1)
        self.assertRaisesRegex(ValueError, "range", other.load_state_dict, state)
        self.assertRaises(ValueError, pipelines.shuffled(20, 1).load_state_dict, {})

    def test_a_pickle_has_the_same_next_epoch(self):
        first = pipelines.shuffled(20)
        before = rows(first)
        after = rows(pickle.loads(pickle.dumps(first)))
        self.assertEqual(after, rows(first))
        self.assertNotEqual(after, before)


class Waiting(unittest.TestCase):
    def test_other_threads_run_and_ctrl_c_loses_nothing(self):
        with tempfile.TemporaryDirectory() as folder:
            gate = Path(folder) / "open"
            dataset = pipelines.gated(str(gate))
            numbers = iter(dataset)
            self.assertEqual(next(numbers), 0)
            previous = signal.signal(signal.SIGINT, signal.default_int_handler)
            with self.assertRaises(KeyboardInterrupt):
                threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
                next(numbers)
            signal.signal(signal.SIGINT, previous)
            state = dataset.state_dict()
            gate.touch()
            self.assertEqual(list(numbers), [1, 2])
            dataset.load_state_dict(state)
            self.assertEqual(list(dataset), [1, 2])

    def test_leaving_the_interpreter(self):
        left = "it = iter(pipelines.shuffled(10000)); next(it)"
        self.assertEqual(run(left), (0, "", ""))
        daemon = (
            "import threading, time\n"
            "threading.Thread(target=list, args=[pipelines.never()], daemon=True).start()\n"
            "time.sleep(0.2)"
        )
        self.assertEqual(run(daemon)[0], 0)


class Loaders(unittest.TestCase):
    def test_workers_give_each_epoch_once(self):
        from torch.utils.data import DataLoader

        plain = pipelines.shuffled(30, 1)
        epochs = [rows(plain) for _ in range(2)]
        spawned = {"num_workers": 1, "multiprocessing_context": "spawn"}
        kept = {"num_workers": 2, "persistent_workers": True}
        for options in [{}, {"num_workers": 2}, kept, spawned]:
            loader = DataLoader(pipelines.shuffled(30, 1), batch_size=None, **options)
            self.assertEqual([rows(loader) for _ in epochs], epochs, options)

    def test_torch_may_be_imported_later(self):
        program = (
            "data = pipelines.shuffled(8)\n"
            "from torch.utils.data import DataLoader\n"
            "print(len(list(DataLoader(data, batch_size=None))))"
        )
        self.assertEqual(run(program)[:2], (0, "2"))

    def test_a_stateful_loader_resumes(self):
        from torchdata.stateful_dataloader import StatefulDataLoader

        for workers in [0, 2]:
            first, second = (
                StatefulDataLoader(pipelines.shuffled(30, 1), None, num_workers=workers)
                for _ in range(2)
            )
            batches = iter(first)
            next(batches), next(batches)
            second.load_state_dict(first.state_dict())
            self.assertEqual(rows(second), rows(batches))


if __name__ == "__main__":
    unittest.main()
