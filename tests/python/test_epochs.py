"""Each loop reads the right epoch: bare, in loaders and under frameworks."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
import unittest
from functools import partial
from pathlib import Path

import pipelines
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader


def rows(batches):
    return [int(row) for batch in batches for row in batch]


def whole():
    return pipelines.lanes(0, 1)


PLAIN = whole()
EPOCHS = [rows(PLAIN) for _ in range(7)]


class SlowToResume(torch.utils.data.IterableDataset):
    def __init__(self, data):
        self.data, self.delay = data, 0

    def __iter__(self):
        time.sleep(self.delay)
        yield from self.data

    def state_dict(self):
        return self.data.state_dict()

    def load_state_dict(self, state):
        self.data.load_state_dict(state)
        self.delay = 0.5


class Bare(unittest.TestCase):
    def test_set_epoch_and_an_early_stop(self):
        data = whole()
        iter(data)
        self.assertEqual(data.epoch, 0)
        next(iter(data))
        self.assertRaisesRegex(RuntimeError, "set_epoch", rows, data)
        data.set_epoch(3)
        self.assertEqual((rows(data), data.epoch, rows(data)), (EPOCHS[3], 4, EPOCHS[4]))

    def test_ranks_forked_from_one_dataset(self):
        fork, data = multiprocessing.get_context("fork"), whole()
        results = fork.SimpleQueue()
        loader = DataLoader(data, batch_size=None, num_workers=1)
        for _ in range(2):
            rank = fork.Process(target=lambda: results.put([rows(loader), rows(loader)]))
            rank.start(), rank.join()
            self.assertEqual(results.get(), EPOCHS[:2])

    def test_a_list_of_states_resumes_on_other_ranks(self):
        states, seen = [], []
        for rank in range(4):
            data = pipelines.lanes(rank, 4)
            data.set_epoch(2)
            seen += rows([next(iter(data))])
            states.append(data.state_dict())
        data = whole()
        data.load_state_dict(states)
        self.assertEqual((sorted(seen), rows(data)), (sorted(EPOCHS[2][:8]), EPOCHS[2][8:]))
        self.assertEqual(rows(data), EPOCHS[3])
        self.assertRaisesRegex(ValueError, "missing", data.load_state_dict, states[1:])

    def test_a_signal_handler_saves(self):
        with tempfile.TemporaryDirectory() as folder:
            gate, states = Path(folder) / "open", []
            data = pipelines.gated(str(gate))
            previous = signal.signal(
                signal.SIGTERM, lambda *_: (states.append(data.state_dict()), gate.touch())
            )
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGTERM]).start()
            self.assertEqual(list(data), [0, 1, 2])
            signal.signal(signal.SIGTERM, previous)
            data.load_state_dict(states[0])
            self.assertEqual(list(data), [1, 2])

    def test_as_torch(self):
        fields, words, *_ = next(iter(pipelines.kinds().as_torch()))
        self.assertEqual((fields["x"].dtype, fields["half"].dtype), (torch.float32, torch.bfloat16))
        self.assertEqual(words[0], "é")


class Loaders(unittest.TestCase):
    def test_a_stateful_loader_resumes_in_and_between_epochs(self):
        kept = {"num_workers": 1, "persistent_workers": True}
        for options in [{}, {"num_workers": 1}, {"num_workers": 2}, kept]:
            for steps in [0, 2, 6]:
                first, second = (StatefulDataLoader(whole(), None, **options) for _ in range(2))
                self.assertEqual([rows(first) for _ in range(4)], EPOCHS[:4])
                seen = rows(batch for _, batch in zip(range(steps), first if steps else []))
                second.load_state_dict(first.state_dict())
                found = [seen + rows(second), rows(second), rows(second)]
                self.assertEqual(found, EPOCHS[4:7], (options, steps))

    def test_the_worker_of_a_finished_loop_may_be_slow(self):
        first = StatefulDataLoader(whole(), None, num_workers=1)
        self.assertEqual(rows(first), EPOCHS[0])
        second = StatefulDataLoader(SlowToResume(whole()), None, num_workers=1)
        second.load_state_dict(first.state_dict())
        self.assertEqual([rows(second), rows(second)], EPOCHS[1:3])

    def test_workers_follow_set_epoch_and_a_loaded_state(self):
        for options in [{}, {"persistent_workers": True}, {"multiprocessing_context": "spawn"}]:
            saved, data = whole(), whole().as_torch()
            next(iter(saved))
            data.load_state_dict(saved.state_dict())
            loader = DataLoader(data, batch_size=None, num_workers=1, **options)
            self.assertEqual([rows(loader), rows(loader)], [EPOCHS[0][8:], EPOCHS[1]])
            self.assertRaisesRegex(RuntimeError, "another process", data.state_dict)
            data.set_epoch(5)
            self.assertEqual((rows(loader), data.epoch), (EPOCHS[5], 6))


class Frameworks(unittest.TestCase):
    def test_accelerate(self):
        from accelerate import Accelerator

        loader = Accelerator(cpu=True).prepare(DataLoader(whole(), batch_size=None))
        self.assertEqual([rows(loader), rows(loader)], EPOCHS[:2])
        loader.set_epoch(5)
        self.assertEqual(rows(loader), EPOCHS[5])

    def test_lightning_goes_on_from_its_checkpoint(self):
        import pytorch_lightning as lightning

        seen = []

        class Model(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.weight = torch.nn.Parameter(torch.zeros(1))

            def training_step(self, batch, _):
                seen.extend(batch.tolist())
                return self.weight.sum()

            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=0.1)

        loaders = [partial(kind, batch_size=None, num_workers=workers)
                   for kind, workers in [(DataLoader, 0), (DataLoader, 2), (StatefulDataLoader, 1)]]
        for wrap in [lambda data: data, *loaders]:
            seen.clear()
            with tempfile.TemporaryDirectory() as folder:
                quiet = {"logger": False, "enable_progress_bar": False, "default_root_dir": folder}
                first = lightning.Trainer(max_epochs=2, **quiet)
                first.fit(Model(), wrap(whole().as_torch()))
                saved = first.checkpoint_callback.best_model_path
                second = lightning.Trainer(max_epochs=4, **quiet)
                second.fit(Model(), wrap(whole().as_torch()), ckpt_path=saved)
            self.assertEqual(seen, sum(EPOCHS[:4], []), wrap)


if __name__ == "__main__":
    unittest.main()
