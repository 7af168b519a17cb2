"""Runs the Python on a page of the manual, with the module that the page defines."""

import contextlib
import io
import re
import sys
from pathlib import Path

import loader
import torch

code = "".join(re.findall(r"```python\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL))
names = {"loader": loader, "torch": torch}
with contextlib.redirect_stdout(io.StringIO()) as printed:
    exec(code, names)

assert printed.getvalue().splitlines() == re.findall(r"print\(.*# (.*)", code), printed.getvalue()
assert sorted(torch.cat([batch["x"] for batch in names["data"]]).tolist()) == list(range(1000))
