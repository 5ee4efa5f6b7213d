"""What a model would predict for any set of cues, after every trial."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import spelling
from cuelearn.trials.axes import as_cues
from cuelearn.trials.cues import split
from cuelearn.trials.table import Trials


def with_probes(trials: Trials, probes: Any) -> tuple[Trials, pd.DataFrame]:
    """The trials, each followed by a test trial for every probe, and a row for each of those.

    The first is fit only for running: in its `frame`, a probe repeats the trial before it.
    """
    probes = [probes] if isinstance(probes, str) else list(probes)
    labels, roles = trials.derived(as_cues)[0], trials.roles
    if not probes or roles.continuous:
        raise InputError("probes must list some sets of cues, and need cues or nominal dimensions")
    places = [
        (i, code) for i, found in enumerate(trials.coding.levels[:-1]) for code in range(len(found))
    ]
    place = dict(zip(labels, places[1::2] if roles.cues else places, strict=True))
    stimuli = np.full((len(probes), len(roles.names)), 0.0 if roles.cues else np.nan)
    stimuli[:, -1], names = np.nan, []
    for stimulus, probe in zip(stimuli, probes, strict=True):
        if pd.api.types.is_list_like(probe):
            cues = list(map(spelling, probe))
        else:
            cues = [spelling(probe)] if spelling(probe) in place else split(probe)
        for cue in cues:
            if cue not in place:
                raise InputError(f"probes has the cue {cue!r}, and no trial has: {labels[:20]}")
            stimulus[place[cue][0]] = place[cue][1]
        names.append("_".join(cues))

    n, each = len(trials), len(probes) + 1
    check_memory("the probes", 64 * n * each * len(labels), "probe fewer learners or sets of cues")
    coded, tests = trials.coded.take(np.arange(n).repeat(each)), np.arange(n * each) % each > 0
    coded.values[tests] = np.tile(stimuli, (n, 1))
    coded.query[tests] = len(roles.dimensions)
    coded.answer[tests], coded.feedback[tests] = -1, False
    count = np.arange(n) - trials.starts[trials.learner] + 1
    rows = trials.coding.learners.iloc[trials.learner].reset_index(drop=True).assign(trial=count)
    rows = rows.loc[rows.index.repeat(len(probes))].assign(probe=names * n).reset_index(drop=True)
    frame, coded = trials.frame.iloc[coded.rows], coded._replace(rows=np.arange(n * each))
    return Trials(frame, roles, coded, trials.starts * each, trials.coding), rows
