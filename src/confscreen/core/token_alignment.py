"""Where each token stands in a reply's text. Servers' tokens often do not spell it exactly."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence

Place = tuple[int, int] | None  # characters of the text; None for a token that is not part of it

LOST = "\ufffd".encode()  # stands for part of a character
SURPLUS_TOKENS = 3  # the most that may follow the text, beside an end mark
_END_MARK = re.compile(rb"<[^<>]{1,40}>\s*\Z")
_BYTE_TOKEN = re.compile(rb"<0x([0-9A-F]{2})>")
# Byte-level vocabularies write each byte as a visible character: a space is "Ġ".
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _VISIBLE} | {
    chr(256 + n): byte for n, byte in enumerate(sorted(set(range(256)) - set(_VISIBLE)))
}


def place_tokens(tokens: Sequence[bytes], text: str) -> list[Place] | None:
    """None if the tokens are not those of the text. They may begin with a trace, and end with an end mark."""
    if all(tokens) and b"".join(tokens).decode(errors="replace") == text:
        return list(_character_spans(tokens))
    for spell in SPELLINGS:
        pieces = _without_end_marks(list(map(spell, tokens)), text)
        for surplus in range(min(SURPLUS_TOKENS, len(pieces)) + 1):
            if (places := _match(pieces[: len(pieces) - surplus], text)) is not None:
                return places + [None] * (len(tokens) - len(places))
    return None


def _character_spans(tokens: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """The characters that each token has a byte of."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    done = 0
    for token in tokens:
        pending = decoder.getstate()[0]
        # Bytes that this token does not continue become a replacement character, which is not its own.
        start = done + (len((pending + token[:1]).decode(errors="replace")) - 1 if pending and token else 0)
        done += len(decoder.decode(token))
        yield start, done + len(decoder.getstate()[0].decode(errors="replace"))


def _from_byte_level(token: bytes) -> bytes:
    name = token.decode(errors="replace")
    return bytes(map(_BYTE_OF.__getitem__, name)) if set(name) <= _BYTE_OF.keys() else token


def _from_sentencepiece(token: bytes) -> bytes:
    byte = _BYTE_TOKEN.fullmatch(token)
    return bytes([int(byte[1], 16)]) if byte else token.replace("▁".encode(), b" ")


SPELLINGS: tuple[Callable[[bytes], bytes], ...] = (bytes, _from_byte_level, _from_sentencepiece)


def _without_end_marks(pieces: list[bytes], text: str) -> list[bytes]:
    ending = text.rstrip().encode(errors="replace")
    while pieces and (mark := _END_MARK.search(pieces[-1])) and not ending.endswith(mark[0].rstrip()):
        pieces[-1:] = filter(None, [pieces[-1][: mark.start()]])
    return pieces


def _match(pieces: list[bytes], text: str) -> list[Place] | None:
    """White space is left out on both sides, since servers drop it."""
    solid = [(n, byte) for n, c in enumerate(text) for byte in c.encode(errors="replace").strip()]
    ranges = _ranges(pieces, bytes(byte for _, byte in solid))
    if ranges is None:
        return None
    at = [*(n for n, _ in solid), len(text)]

    def place(piece: bytes, start: int, end: int) -> Place:
        if start < end:
            return at[start], at[end - 1] + 1
        if not piece and not text[at[start] : at[start] + 1].isascii():
            return at[start], at[start] + 1  # an unfinished character, which the next token holds whole
        gap = at[start - 1] + 1 if start else 0, at[start]
        return gap if gap[0] < gap[1] and (piece or start < len(solid)) else None

    skipped = len(pieces) - len(ranges)
    return [*[None] * skipped, *(place(p, *r) for p, r in zip(pieces[skipped:], ranges, strict=True))]


def _ranges(pieces: list[bytes], solid: bytes) -> list[tuple[int, int]] | None:
    """The bytes of `solid` that the last pieces spell, found from the end, where text and tokens agree."""
    starts: list[int] = []
    ends: list[int] = []
    lost: list[int] = []  # the tokens that share the bytes which are not yet accounted for
    position = len(solid)
    for piece in reversed(pieces):
        if not position and piece.strip():
            break
        starts.append(position)
        ends.append(position)
        for n, part in enumerate(reversed(b"".join(piece.split()).split(LOST))):
            if n or (lost and not piece):
                lost.append(len(starts) - 1)
            if not part:
                continue
            end = _end_of(part, solid, position, after_loss=bool(lost))
            if end is None:
                return None
            for token in lost:
                starts[token] = end
            if len(starts) - 1 not in lost:
                ends[-1] = end
            position = starts[-1] = max(0, end - len(part))
            lost = []
    if position and not (lost and min(solid[:position]) >= 0x80):
        return None
    for token in lost:
        starts[token] = 0
    return list(zip(starts, ends, strict=True))[::-1]


def _end_of(part: bytes, solid: bytes, position: int, *, after_loss: bool) -> int | None:
    """Where `part` ends: at `position`, or before the characters beyond ASCII that were lost."""
    ends = [position]
    while after_loss and ends[-1] and solid[ends[-1] - 1] >= 0x80:
        ends.append(ends[-1] - 1)
        if ends[-1] and solid.endswith(part[-ends[-1] :], 0, ends[-1]):
            return ends[-1]
    if not ends[-1]:
        return 0
    return position if solid.endswith(part[-position:], 0, position) else None
