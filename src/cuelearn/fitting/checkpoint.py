"""Finished fits on disk: a line of JSON that describes the call, then a line for each fit."""

import json
import os
from typing import Any

import numpy as np

from cuelearn.core.errors import InputError
from cuelearn.fitting.estimation import Fitter
from cuelearn.io.atomic import check_output, disk_errors, replacing

FORMAT_VERSION = 1


class Checkpoint:
    """Opens the file of this call, or starts it. `rows` holds the fits that it already has."""

    def __init__(self, path: str | os.PathLike[str], fitter: Fitter, by: str | None) -> None:
        self.path, header = check_output(path), _header(fitter, by)
        self.rows: dict[int, dict[str, Any]] = {}
        if not self.path.exists() or not self.path.stat().st_size:
            with replacing(self.path) as new:
                new.write_text(json.dumps(header) + "\n", "utf-8")
            return
        content = self.path.read_bytes()
        whole = content[: content.rfind(b"\n") + 1]  # a kill can leave half a line
        try:
            stored, *lines = (json.loads(line) for line in whole.splitlines())
            self._check(stored, header)
            self.rows = {line["unit"]: line["fit"] for line in lines}
            needed = {"loss", "converged", "loss_spread", "n_evaluations", *fitter.space.bounds}
            if not all(needed <= set(row) for row in self.rows.values()):
                raise KeyError
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path} is not a checkpoint of fit_each; choose another path"
            ) from None
        os.truncate(self.path, len(whole))

    def _check(self, stored: dict[str, Any], header: dict[str, Any]) -> None:
        if stored["cuelearn_checkpoint"] > FORMAT_VERSION:
            raise InputError(f"{self.path} is from a later cuelearn; upgrade to go on from it")
        changed = [key for key in header if key != "probe" and stored[key] != header[key]]
        if "free" in changed and "lapse" in dict(header["free"]).keys() - dict(stored["free"]):
            raise self.mismatch(f"free, as it had lapse={stored['lapse']:g}")
        if changed:
            told = {key: f"{key} (it had {stored[key]!r})" for key in changed if key != "data"}
            raise self.mismatch(", ".join(told.get(key, key) for key in changed))
        if not np.allclose(stored["probe"], header["probe"], rtol=1e-9, atol=0):
            raise self.mismatch("code of the model or objective")

    def mismatch(self, what: str) -> InputError:
        return InputError(
            f"the checkpoint {self.path} is from a call that differs in: {what}. "
            "Repeat that call, or choose another path"
        )

    def add(self, unit: int, row: dict[str, Any]) -> None:
        with disk_errors(self.path), self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"unit": unit, "fit": row}) + "\n")


def _header(fitter: Fitter, by: str | None) -> dict[str, Any]:
    problem, bounds = fitter.problem, fitter.space.bounds
    # Three losses stand for the code of a user's own model or objective, which has no hash.
    probes = {name: np.linspace(*pair, 5)[1:4] for name, pair in bounds.items()}
    some = fitter.space.at([0.5] * fitter.space.size)
    losses = problem.plain().at({name: some[name] for name in bounds}).losses(probes)
    header = {
        "cuelearn_checkpoint": FORMAT_VERSION,
        "data": problem.data.fingerprint().hex(),
        "model": repr(problem.model),
        "free": list(bounds.items()),
        "objective": problem.loss if isinstance(problem.loss, str) else "function",
        "by": by,
        "seed": problem.seed,
        "lapse": problem.lapse,
        "n_sim": problem.n_sim,
        **fitter.effort._asdict(),
        "restarts": fitter.effort.restarts or 4,  # what the format has for the default
        "probe": losses.tolist(),
    }
    return json.loads(json.dumps(header))
