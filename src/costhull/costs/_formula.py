"""Costs that are linear in a table's columns, such as `5 + 0.02 * amount`.

    sum     = product {("+" | "-") product}
    product = factor {("*" | "/") factor}
    factor  = {"+" | "-"} (number | column | "(" sum ")")
    column  = a word, or any text in backticks

The text is parsed here and never evaluated as code.
"""

import math
import re

from costhull._errors import InputError, quote

# A coefficient for each column, and the constant under the key None.
Coefficients = dict[str | None, float]

MAX_LENGTH = 2000
MAX_NESTING = 30
_WORD = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<word>{_WORD})|`(?P<quoted>(?:[^`]|``)+)`|(?P<sign>[-+*/()−×]))"
)
_SIGNS = {"−": "-", "×": "*"}
_NOT_COLUMNS = {"nan", "inf", "infinity", "na", "null", "none", "true", "false"}


def parse_formula(text: str) -> Coefficients:
    """Parse a cell. The error's message completes the sentence "The cost of ... is X: "."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula may have at most {MAX_LENGTH} characters")
    parser = _Parser(_tokens(text.strip()))
    terms = parser.sum(0)
    if parser.tokens:
        raise InputError(f"{quote(parser.tokens[-1][1])} is unexpected there")
    if not all(map(math.isfinite, terms.values())):
        raise InputError("it is not finite")
    return terms


def format_formula(terms: Coefficients, digits: int = 17) -> str:
    """Write terms so that `parse_formula` reads them back; with 17 `digits`, exactly."""
    parts = []
    for name, value in terms.items():
        if value == 0:
            continue
        size = repr(float(f"{abs(value):.{digits}g}")).removesuffix(".0")
        if name is not None:
            plain = re.fullmatch(_WORD, name) and name.lower() not in _NOT_COLUMNS
            column = name if plain else "`" + name.replace("`", "``") + "`"
            size = column if size == "1" else f"{size} * {column}"
        parts.append(("- " if value < 0 else "+ ") + size)
    text = " ".join(parts) or "0"
    return "-" + text[2:] if text.startswith("- ") else text.removeprefix("+ ")


def _tokens(text: str) -> list[tuple[str, str]]:
    tokens, position = [], 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None or match.lastgroup is None:
            raise InputError(f"{quote(text[position:].lstrip()[0])} is unexpected there")
        kind, token = match.lastgroup, match[match.lastgroup]
        tokens.append((kind, _SIGNS.get(token, token) if kind == "sign" else token))
        position = match.end()
    return tokens[::-1]


class _Parser:
    def __init__(self, tokens: list[tuple[str, str]]) -> None:
        self.tokens = tokens

    def take(self, signs: str) -> str | None:
        if self.tokens and self.tokens[-1][0] == "sign" and self.tokens[-1][1] in signs:
            return self.tokens.pop()[1]
        return None

    def sum(self, depth: int) -> Coefficients:
        terms = self.product(depth)
        while sign := self.take("+-"):
            for name, value in self.product(depth).items():
                terms[name] = terms.get(name, 0.0) + (value if sign == "+" else -value)
        return terms

    def product(self, depth: int) -> Coefficients:
        terms = self.factor(depth)
        while sign := self.take("*/"):
            other = self.factor(depth)
            if sign == "*" and set(terms) == {None}:
                terms, other = other, terms
            if set(other) != {None}:
                raise InputError("a column may only be multiplied or divided by a number")
            if sign == "/" and other[None] == 0:
                raise InputError("it divides by zero")
            by = other[None]
            terms = {name: v * by if sign == "*" else v / by for name, v in terms.items()}
        return terms

    def factor(self, depth: int) -> Coefficients:
        if depth > MAX_NESTING:
            raise InputError(f"a formula may nest at most {MAX_NESTING} deep")
        if sign := self.take("+-"):
            inner = self.factor(depth + 1)
            return inner if sign == "+" else {name: -value for name, value in inner.items()}
        if self.take("("):
            inner = self.sum(depth + 1)
            if not self.take(")"):
                raise InputError("a closing bracket is missing")
            return inner
        if not self.tokens:
            raise InputError("it ends too early")
        kind, text = self.tokens.pop()
        if kind == "number":
            return {None: float(text)}
        if kind == "sign":
            raise InputError(f"{quote(text)} is unexpected there")
        if kind == "word" and text.lower() in _NOT_COLUMNS:
            raise InputError("that is no finite number")
        return {text.replace("``", "`"): 1.0}
