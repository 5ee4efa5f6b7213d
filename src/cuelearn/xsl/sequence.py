"""Raw tables whose rows are not one training and then one test for each condition."""

from typing import Any

from cuelearn.core.errors import InputError
from cuelearn.xsl.tables import Key, Table, label_of
from cuelearn.xsl.training import Training


def check_files(training: Training) -> None:
    """Refuse to string several people's files together as one long training."""
    table = training.table
    if table is None or not table.files or "trial" in table.roles:
        return  # numbers of trials would have repeated
    if "participant" in table.roles or table.request.own.get("condition") == ():
        return
    for trials in training.rows.values():
        if (first := table.files[trials[0][0]]) != (last := table.files[trials[-1][0]]):
            raise InputError(
                f"{first} and {last} would be one long training. If each file is a participant or "
                "a condition, say so, as in columns={'participant': 'file'} (--column "
                "participant=file); if they are one, number the trials, or give "
                "columns={'condition': None} (--column condition=)"
            )


def check_people(
    table: Table, tested: dict[Key, list[int]], people: list[Any], words: list[Any]
) -> None:
    """Refuse one test of one participant in two files, as when numbers start afresh in each."""
    files, first = table.files, dict[Any, str]()
    for key, rows in tested.items() if files else ():
        for row in rows:
            other = first.setdefault((key, people[row], words[row]), files[row])
            if other != files[row]:
                raise InputError(
                    f"participant {people[row]!r} is asked {words[row]!r} in both {other} and "
                    f"{files[row]}. If these are two people, add file to the participant's columns "
                    "(--column participant=COLUMN,file); if one repeats the other, move it away"
                )


def check_phases(table: Table, tested: dict[Key, list[int]], training: Training) -> None:
    """In one table of both, refuse a test that does not simply follow, or precede, its training."""
    assert training.table is not None
    places, before = table.frame.index.tolist(), training.table.frame.index.tolist()
    if not table.files and table.frame.index.dtype.kind != "i":
        return  # rows that have names do not tell their order
    for key, rows in tested.items():
        trained = {before[row] for trial in training.rows[key] for row in trial}
        first, last = min(trained), max(trained)
        for row in rows:
            if places[row] in trained:
                raise table.error(row, "the row is picked both as training and as test")
            if first < places[row] < last:
                if table.files and first[0] != last[0]:
                    raise InputError(
                        f"{label_of(key) or 'the condition'} is trained and tested in more than "
                        f"one file, such as {table.place(row)}. If each file is a person, give "
                        "columns={'participant': 'file'} (--column participant=file); if they are "
                        "sessions, pick the last test, since a model is tested only at the end"
                    )
                raise table.error(
                    row,
                    f"{label_of(key) or 'the condition'} is trained again after this test, and a "
                    "model is tested only at the end; pick the last test, or if each block has "
                    "new words, name the block's column as the condition",
                )
