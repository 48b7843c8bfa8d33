"""Finds a text file's encoding, and refuses to guess where the guess would garble the text."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial

from counterscope.tables import limits
from counterscope.tables.sources import Source
from counterscope.tables.table import quoted, refuse

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# What UTF-8 text looks like when read as Windows-1252, less pairs such as É” that real text has.
_UTF8_SEQUENCE = re.compile(
    rb"[\xc2\xc3\xd0][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|(?:[\xc4-\xdf][\x80-\xbf]){2}|\xf0\x9f"
)
# Signs of another code page: bytes that Windows-1252 lacks; a word of accented letters only (Cyrillic,
# Greek, Arabic, East Asian); a symbol inside a word (DOS, Mac Roman, Central European).
_NOT_WESTERN = re.compile(
    r"[\udc80-\udcff]|(?!(.)\1)(?![¡¿]{2})[À-ÿ]{2}[À-ÿ]{2,}|[ƒ‚‡ˆ‰¤¦¨¬¯±µ¶¸¼½¾][À-ÿ]|[a-z]Ž"
    r"|[a-z][ƒ‚„†‡ˆ‰˜¢£¤¥¦¨¬¯±³¶¸¹¼½¾][a-z]"
)
_ADVICE = "Save the file as UTF-8 (in Excel, “CSV UTF-8”)."


def detect_encoding(source: Source) -> str:
    start = source.start(4096)
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            if encoding == "utf-8-sig" and not _is_utf8(source):
                _refuse_damaged_utf8(source)
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    if len(_CONTROL.findall(start)) > max(4, len(start) / 20) and not _is_utf8(source):
        raise refuse(source.name, "this is not a text file, an XLSX workbook or a Parquet file.")
    if _is_utf8(source):
        return "utf-8"
    _check_western(source)
    return "cp1252"


def _is_utf8(source: Source) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with source.open() as stream:
        try:
            while chunk := stream.read(limits.MB):
                decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            return False
    return True


def _non_ascii_lines(source: Source) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(lines(source, "latin-1"), 1):
        if not line.isascii():
            yield number, line.encode("latin-1")


def _refuse_damaged_utf8(source: Source) -> None:
    for number, line in _non_ascii_lines(source):
        try:
            line.decode()
        except UnicodeDecodeError as error:
            near = line[max(0, error.start - 20) : error.end + 20].decode(errors="replace").strip()
            raise refuse(
                f"{source.name}, line {number}",
                f"the file is in UTF-8, but {quoted(near)} is damaged or in another encoding. "
                f"Retype it. {_ADVICE}",
            ) from None


def _check_western(source: Source) -> None:
    for number, line in _non_ascii_lines(source):
        sequences = len(_UTF8_SEQUENCE.findall(line))
        if sequences and sequences >= line.decode(errors="replace").count("\ufffd"):
            _refuse_damaged_utf8(source)
        text = line.decode("cp1252", errors="surrogateescape")
        if found := _NOT_WESTERN.search(text):
            near = text[max(0, found.start() - 15) : found.end() + 15].strip()
            raise refuse(
                f"{source.name}, line {number}",
                f"the encoding is not UTF-8, UTF-16 or Windows-1252: it reads {quoted(near)}. {_ADVICE}",
            )


def lines(source: Source, encoding: str) -> Iterator[str]:
    """Lines with their ends as they are in the file."""
    # Lone surrogates pass here so that they can be refused with their row and column.
    with io.TextIOWrapper(source.open(), encoding, errors="surrogatepass", newline="") as text:
        longest = limits.JSON_BYTES if source.suffix == ".json" else limits.LINE_CHARACTERS
        try:
            for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise refuse(f"{source.name}, line {number}", f"the line is over {longest:,} characters.")
                yield line
        except UnicodeDecodeError as error:
            raise refuse(source.name, f"the {encoding.upper()} text is cut off or damaged.") from error
