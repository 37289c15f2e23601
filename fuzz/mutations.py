"""Random damage to bytes and to JSON documents."""

import copy
import gzip
import re

TOKENS = [
    *(bytes([mark]) for mark in b",;\t|\"'\\\n\r %{}[]:.?@=-+()`*/#$0\x00\x1a\x1b\xff\xe9"),
    *(text.encode() for text in ("\ufeff", "é", "€", "−", "²", "٣", "\u2028", "\x85", "İ", "年")),
    *(b"1e999", b"nan", b"inf", b"-1", b"9" * 30, b"1,234", b"1.234", b"007", b"NA", b"N/A"),
    *(b"03/04/25", b"9999-12-31 23:59:60-99:99", b"0000-00-00", b"true", b"null", b"\\ud800"),
    *(b"@data", b"@attribute x ", b" date ", b"string", b"@outputs ", b":=", b"continuous"),
    *(b"sep=;\n", b"actual", b"predicted", b"cost", b"^.*$", b"column_1", b"\n\n", b'""'),
]
VALUES = [None, True, False, 0, -1, 1, 2, 255, 256, 2**31, 2**63, 10**30, 0.5, -0.5, 1e308]
VALUES += [float("nan"), float("inf"), "", "x", "\x1b[2J", "\ud800", [], {}, [[]], [0], {"x": 1}]


def mutate_bytes(data, rng):
    """Insert, drop, repeat and swap pieces; now and then save the result in another way."""
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        at = rng.randint(0, len(data))
        end = at + rng.choice([1, 1, 2, 5, 30])
        match rng.randrange(8):
            case 0:
                data = data[:at] + data[end:]
            case 1:
                data = data[:at] + rng.choice(TOKENS) + data[at:]
            case 2:
                data = data[:at] + rng.randbytes(1) + data[at + 1 :]
            case 3:
                data = data[:at] + data[at:end] * rng.choice([2, 3, 3000]) + data[end:]
            case 4:
                data = data[:at] if rng.random() < 0.5 else data[at:]
            case 5:
                lines = data.split(b"\n")
                lines[rng.randrange(len(lines))] = rng.choice([b"", *lines])
                data = b"\n".join(lines)
            case _:
                words = re.split(rb"([\w.]+)", data)
                words[rng.randrange(len(words))] = rng.choice(rng.choice([TOKENS, words]))
                data = b"".join(words)
    if rng.random() < 0.03:
        data = rng.choice([gzip.compress(data, mtime=0), data.decode("latin-1").encode("utf-16")])
        return mutate_bytes(data, rng) if rng.random() < 0.5 else data
    return data


def mutate_json(document, rng):
    """Replace, drop, repeat or nudge a few values, at any depth."""
    holder = [copy.deepcopy(document)]
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        parent, key = holder, 0
        while isinstance(parent[key], list | dict) and parent[key] and rng.random() < 0.92:
            parent = parent[key]
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        value, action = parent[key], rng.randrange(5)
        if action == 0 and parent is not holder:
            del parent[key]
        elif action == 1 and isinstance(parent, list):
            parent.insert(key, copy.deepcopy(value))
        elif action == 2 and isinstance(value, int | float):
            parent[key] = rng.choice([value + 1, value - 1, -value, value * 1000])
        elif action == 3:
            others = list(parent.values() if isinstance(parent, dict) else parent)
            parent[key] = copy.deepcopy(rng.choice(others))
        else:
            parent[key] = copy.deepcopy(rng.choice(VALUES))
    return holder[0]
