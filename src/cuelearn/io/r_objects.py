"""Cutting an R workspace into its objects, with all but their data taken out.

rdata parses a file in one go, and stops at things that R saves every day, such as the unevaluated
arguments inside a `glm`. Items have no stated length, so to pass over one means to walk through
it. The format is R's XDR serialization, versions 2 and 3: each item starts with a word that holds
its type and flags.
"""

from collections.abc import Iterator

_SYMBOL, _PAIRS, _ENVIRONMENT, _CALL, _STRING = 1, 2, 4, 6, 9
_CODE, _POINTER, _WEAK, _RAW, _S4 = 21, 22, 23, 24, 25
_ALTREP, _SHARED_USE, _SHARED, _REFERENCE = 238, 243, 244, 255
_CELLS = {_PAIRS, _CALL, 3, 5, 17}  # also functions, promises and dots
_BUILT_IN = {7, 8}
_LISTS = {16, 19, 20}  # of strings, of anything, and of expressions
_NAMED = {247, 248, 249}  # persistent objects, packages and namespaces
_CONSTANTS = {241, 242, 250, 251, 252, 253, 254}
_CELLS_WITH_ATTRIBUTES = {239, 240}  # only in byte code
_ELEMENT_BYTES = {_STRING: 1, 10: 4, 13: 4, 14: 8, 15: 16, _RAW: 1} | dict.fromkeys(_BUILT_IN, 1)
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
_NULL = (254).to_bytes(4)


def split_objects(data: bytes) -> Iterator[bytes]:
    """Yield a file for each object. Functions, calls, environments and raw bytes become NULL."""
    start = 5 if data.startswith(b"RD") else 0
    if data[start : start + 2] != b"X\n":  # not R's usual binary form
        yield data
        return
    walk = _Walk(data, start + 2)
    version, _, _ = walk.word(), walk.word(), walk.word()
    if version == 3:
        walk.take(walk.word())  # the name of the encoding
    header = data[: walk.at]
    if not start:
        yield header + walk.item()
    while start and (flags := walk.take(4)) != _NULL:
        yield b"".join([header, flags, walk.item(), walk.item(), _NULL])  # its name and value


class _Walk:
    def __init__(self, data: bytes, at: int) -> None:
        self.data, self.at = memoryview(data), at
        self.seen: list[bytes] = []  # what later items may refer to by number

    def take(self, n: int) -> memoryview:
        if not 0 <= n <= len(self.data) - self.at:
            raise ValueError("it is damaged or cut short")
        self.at += n
        return self.data[self.at - n : self.at]

    def word(self) -> int:
        return int.from_bytes(self.take(4), signed=True)

    def items(self, n: int) -> bytes:
        return b"".join([self.item() for _ in range(n)])

    def item(self) -> bytes:
        """The next item, which refers to no other."""
        start, flags = self.at, self.word()
        kind = flags & 255
        if kind in _ELEMENT_BYTES or kind in _LISTS:
            n = self.word()
            if kind in _ELEMENT_BYTES and (n, kind) != (-1, _STRING):  # which is NA
                self.take(n * _ELEMENT_BYTES[kind])
            item = self.data[start : self.at].tobytes()
            if kind in _LISTS:
                item += self.items(n)
            if flags & _HAS_ATTRIBUTES:
                item += self.item()
            return _NULL if kind == _RAW or kind in _BUILT_IN else item
        if kind in _CELLS:
            cells = self._cells(flags)
            return cells if kind == _PAIRS else _NULL
        if kind == _REFERENCE:
            return self.seen[(flags >> 8 or self.word()) - 1]
        if kind == _SYMBOL:
            self.seen.append(flags.to_bytes(4) + self.item())
            return self.seen[-1]
        if kind in (_ALTREP, _S4):
            n = 3 if kind == _ALTREP else bool(flags & _HAS_ATTRIBUTES)
            return flags.to_bytes(4) + self.items(n)
        self._pass_over(kind)
        self.items(bool(flags & _HAS_ATTRIBUTES))
        return _NULL

    def _cells(self, flags: int) -> bytes:
        """A chain of cells, in a loop, since it can be longer than Python's stack is deep."""
        parts = []
        while flags & 255 in _CELLS:
            n = 1 + bool(flags & _HAS_ATTRIBUTES) + bool(flags & _HAS_TAG)
            parts += [flags.to_bytes(4), self.items(n)]
            flags = self.word()
        self.at -= 4
        return b"".join([*parts, self.item()])

    def _pass_over(self, kind: int) -> None:
        if kind in (_ENVIRONMENT, _POINTER, _WEAK, *_NAMED):
            self.seen.append(_NULL)
            if kind == _ENVIRONMENT or kind in _NAMED:
                self.word()
            self.items(
                self.word() if kind in _NAMED else {_ENVIRONMENT: 4, _POINTER: 2}.get(kind, 0)
            )
        elif kind == _CODE:
            self.word()
            self._constant(_CODE)
        elif kind not in _CONSTANTS:
            raise ValueError(f"it is damaged, or has an item of the unknown type {kind}")

    def _constant(self, kind: int) -> None:
        """Pass over a part of byte code, in which calls have a form of their own."""
        while kind in (_SHARED, _PAIRS, _CALL, *_CELLS_WITH_ATTRIBUTES):
            if kind == _SHARED:
                _, kind = self.word(), self.word()
            self.items(1 + (kind in _CELLS_WITH_ATTRIBUTES))
            self._constant(self.word())
            kind = self.word()
        if kind == _SHARED_USE:
            self.word()
            return
        self.item()
        for _ in range(self.word() if kind == _CODE else 0):
            self._constant(self.word())
