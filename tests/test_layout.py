"""Imports go one way."""

import ast
import graphlib
from pathlib import Path

import cuelearn

PACKAGE = Path(cuelearn.__file__).parent
LEVELS = [
    {"core"},
    {"io"},
    {"engine", "fitting", "ndl"},
    {"trials", "xsl", "ldl"},
    {"category", "conditioning"},
    {"datasets", "plot"},
    {"cli"},
]


def imports():
    """For each module, the modules of the package that it imports, wherever in the file."""
    paths = {p.relative_to(PACKAGE).with_suffix("").parts: p for p in PACKAGE.rglob("*.py")}
    found = {}
    for module, path in paths.items():
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        for_types = [n for n in nodes if isinstance(n, ast.If) and "TYPE_CHECK" in ast.dump(n.test)]
        skipped = {inner for node in for_types for inner in ast.walk(node)}
        found[module] = set()
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node not in skipped:
                first, *source = node.module.split(".")
                for name in node.names if first == "cuelearn" else ():
                    named = [(*source, name.name), tuple(source), (*source, "__init__")]
                    found[module] |= set([m for m in named if m in paths][:1])
    return found


def test_no_module_imports_itself_through_others():
    assert len(list(graphlib.TopologicalSorter(imports()).static_order())) > 100


def test_a_folder_imports_only_those_below_it():
    level = {folder: i for i, folders in enumerate(LEVELS) for folder in folders}
    assert {p.name for p in PACKAGE.iterdir() if (p / "__init__.py").exists()} <= level.keys()
    upwards = [
        (module, other)
        for module, others in imports().items()
        for other in others
        if len(module) > 1 < len(other) and other[0] != module[0]
        if level[other[0]] >= level[module[0]] or (module[0] == "fitting" and level[other[0]] > 1)
    ]
    assert upwards == []
