"""Makes gdb print tensors, views, records and sparse tensors as `<<` does.

Load it with `source PATH/sluice_printers.py`. It calls nothing in the program, so core files work.
"""

from __future__ import annotations

import math
import re
import struct
from typing import Callable, Iterator

import gdb

PRINT_LIMIT, EDGE = 1000, 3
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_"
KIND = re.compile(r"sluice::(tensor|sparse_tensor|record)(?:_view)?(?:\[abi:\w+\])?<")


def plain_type(value: gdb.Value) -> gdb.Type:
    return value.type.strip_typedefs().unqualified()


def member(value: gdb.Value, name: str) -> gdb.Value | None:
    """That of `value`, or else of its first base that has it."""
    fields = plain_type(value).fields()
    own = [value[field] for field in fields if field.name == name]
    inherited = (member(value[field], name) for field in fields if field.is_base_class)
    return own[0] if own else next((each for each in inherited if each is not None), None)


def integers(array: gdb.Value, count: int) -> list[int]:
    """The values of a std::array<int64_t, count>, in any standard library."""
    first = array.address.cast(gdb.lookup_type("long long").pointer()) if count else None
    return [int(first[i]) for i in range(count)]


def axis_name(code: int) -> str:
    name, code = "", -code
    while code > 0:
        code, digit = divmod(code, len(NAME_CHARACTERS) + 1)
        name = NAME_CHARACTERS[digit - 1] + name if digit else name
    return name


def axes_of(x: gdb.Value) -> list[tuple[str, int]]:
    """The name, or "", and the extent of each."""
    shape = member(x, "shape_")
    codes = [int(each) for each in re.findall(r"-?\d+", plain_type(shape).name.split("<")[1])]
    dynamic = iter(integers(shape["dynamic_"], sum(code < 0 for code in codes)))
    return [(axis_name(c) if c < -1 else "", c if c >= 0 else next(dynamic)) for c in codes]


def shortest(number: float, is_single: bool) -> str:
    """The fewest digits that tell it apart, laid out as std::to_chars does."""
    if not math.isfinite(number):
        return str(number)
    for digits in range(17):
        scientific = f"{number:.{digits}e}"
        if (struct.unpack("f", struct.pack("f", float(scientific)))[0] if is_single
                else float(scientific)) == number:
            break
    fixed = f"{number:.{max(digits - int(scientific.split('e')[1]), 0)}f}"
    return min(fixed, scientific, key=len)


def type_name(kind: gdb.Type) -> str:
    if kind.code == gdb.TYPE_CODE_FLT:
        return f"float{8 * kind.sizeof}"
    if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR):
        return f"{'int' if kind.is_signed else 'uint'}{8 * kind.sizeof}"
    short = {"Eigen::half": "float16", "Eigen::bfloat16": "bfloat16"}
    return "string" if "basic_string<" in str(kind) else short.get(str(kind), str(kind))


def listed(count: int, is_abridged: bool, item: Callable[[int], str]) -> str:
    if not is_abridged or count <= 2 * EDGE:
        return ", ".join(map(item, range(count)))
    return ", ".join([*map(item, range(EDGE)), "...", *map(item, range(count - EDGE, count))])


def values_text(first: gdb.Value, extents: list[int], is_abridged: bool) -> str:
    if not extents:
        return text_of(first.dereference())
    stride = math.prod(extents[1:])

    def row(i: int) -> str:
        return values_text(first + i * stride, extents[1:], is_abridged)

    return f"[{listed(extents[0], is_abridged or extents[0] > PRINT_LIMIT, row)}]"


def tensor_text(x: gdb.Value) -> str:
    axes, first = axes_of(x), member(x, "data_")
    extents = [extent for _, extent in axes]
    values = values_text(first, extents, math.prod(extents) > PRINT_LIMIT)
    if not any(name for name, _ in axes):
        return values
    shape = ", ".join(f"{name}={extent}" if name else str(extent) for name, extent in axes)
    return f"{type_name(first.type.target().strip_typedefs().unqualified())}[{shape}] {values}"


def sparse_text(x: gdb.Value) -> str:
    indices, values = member(x, "indices_"), member(x, "values_")
    (_, count), (_, rank) = axes_of(indices)

    def entry(i: int) -> str:
        index = values_text(member(indices, "data_") + i * rank, [rank], False)
        return f"{index}: {text_of(member(values, 'data_')[i])}"

    entries = listed(count, count > PRINT_LIMIT, entry)
    return f"sparse{integers(member(x, 'dense_shape_'), rank)}{{{entries}}}"


def fields_in(storage: gdb.Value) -> Iterator[gdb.Value]:
    """Hana keeps each in a base class of its own."""
    for part in plain_type(storage).fields():
        if part.is_base_class:
            yield from fields_in(storage[part])
        elif part.name == "data_":
            yield storage[part]


def field_name(field: gdb.Value) -> str:
    spelled = re.search(r'\{"(.*?)"\}|\{([\d, ]+)\}', plain_type(field).name)
    return spelled[1] or bytes(map(int, spelled[2].split(","))).decode().rstrip("\0")


def record_text(x: gdb.Value) -> str:
    fields = (f"{field_name(f)}: {text_of(f['value'])}" for f in fields_in(x["fields_"]))
    return f"{{{', '.join(fields)}}}"


def text_of(value: gdb.Value) -> str:
    kind = plain_type(value)
    if found := KIND.match(kind.name or ""):
        writers = {"tensor": tensor_text, "sparse_tensor": sparse_text, "record": record_text}
        return writers[found[1]](value)
    if kind.code == gdb.TYPE_CODE_FLT:
        return shortest(float(value), kind.sizeof == 4)
    if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR):
        return str(int(value))
    if (name := type_name(kind)) in ("float16", "bfloat16"):
        bits = bytes(gdb.selected_inferior().read_memory(value.address, 2))
        layout, bits = ("e", bits) if name == "float16" else ("f", b"\0\0" + bits)
        return shortest(struct.unpack(layout, bits)[0], True)
    if name == "string" and (text := member(value, "_M_dataplus")) is not None:
        # Not every build of libstdc++ comes with its printers.
        return f'"{text["_M_p"].string(errors="replace", length=int(value["_M_string_length"]))}"'
    return str(value)  # The standard library has printers of its own.


class Printer:
    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        return text_of(self.value)


def find_printer(value: gdb.Value) -> Printer | None:
    if plain_type(value).code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    return Printer(value) if KIND.match(plain_type(value).name or "") else None


gdb.pretty_printers.append(find_printer)
