"""Finding the formulas of an .xlsx sheet that have never been computed.

Programs such as openpyxl store no value with a formula, and XlsxWriter stores 0. Calamine reports
those as it does an empty cell or a real 0, so the sheet's XML is searched for them.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


def uncomputed_cells(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each, from 0."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():  # another kind of workbook
            return
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(e for e in book.iterfind("{*}sheets/{*}sheet") if e.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(e.get("Target", "") for e in links if e.get("Id") == link)
        xml = archive.read(posixpath.normpath(posixpath.join("xl", target)).lstrip("/"))
    is_stale = any(e.get("fullCalcOnLoad") in ("1", "true") for e in book.iterfind("{*}calcPr"))
    root = re.search(rb"<(\w+:)?worksheet", xml[:4096])
    prefix = (root and root[1]) or b""
    formula = rb"<@f(?: [^>]*)?(?:/>|(?<!/)>[^<]*</@f>)\s*(<@v ?/>|<@v>(0?)</@v>)?\s*</@c>"
    for found in re.finditer(formula.replace(b"@", prefix), xml):
        cell = xml[xml.rfind(b"<%sc" % prefix, 0, found.start()) : found.start()]
        is_computed = not is_stale if found[2] else found[1] and b't="str"' in cell  # 0, or ""
        if not is_computed and (name := re.search(rb' r="([A-Z]+)(\d+)"', cell)):
            column = sum((letter - 64) * 26**i for i, letter in enumerate(name[1][::-1]))
            yield int(name[2]) - 1, column - 1
