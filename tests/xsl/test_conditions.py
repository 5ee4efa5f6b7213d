"""A condition is a value."""

import copy
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest

import cuelearn as cl
from cuelearn import xsl

TRIALS = [["b", "a"], ["a"]], [["b", "a"], ["a", "c"]]
TEST = xsl.ForcedChoice(["a", "b"], [["c", "a"], ["b", "new"]])
CONDITIONS = [
    xsl.Condition(*TRIALS, {"b": 0.25}, n_subj=9),
    xsl.Condition(*TRIALS, [0.5, None], TEST, label="x"),
    xsl.Condition(*TRIALS, responses=[("p", 0, "c"), ("q", 1, "b")]),
    xsl.Condition(*TRIALS, test=TEST, responses=[("p", 0, "a"), ("q", 1, "new")]),
]


def parts(value):
    """All that can be reached from a value's public attributes."""
    yield value
    if isinstance(value, tuple):
        for part in value:
            yield from parts(part)
    elif type(value).__module__.startswith("cuelearn"):
        for name in dir(value):
            if not name.startswith("_") and not callable(part := getattr(value, name)):
                yield from parts(part)


@pytest.mark.parametrize("original", CONDITIONS)
@pytest.mark.parametrize(
    "again", [lambda c: c, copy.deepcopy, lambda c: pickle.loads(pickle.dumps(c, 4))]
)
def test_nothing_in_a_condition_or_its_copies_can_be_edited(original, again):
    condition = again(original)
    assert condition == original and hash(condition) == hash(original)
    found = [*parts(condition), condition.answers(None)]
    arrays = [part for part in found if isinstance(part, np.ndarray)]
    assert len(arrays) >= 11 and not any(array.flags.writeable for array in arrays)
    assert not any(isinstance(part, list | dict | set) for part in found)
    for owner, name in [(condition, "words"), (condition.vocabulary, "order"), (TEST, "words")]:
        with pytest.raises(FrozenInstanceError):
            setattr(owner, name, ())
        with pytest.raises(FrozenInstanceError):
            delattr(owner, name)


def test_the_users_own_lists_and_arrays_stay_theirs():
    words, accuracy = [[1, 2]], np.array([0.5, 1.0])
    condition = xsl.Condition(words, words, accuracy, xsl.ForcedChoice([1, 2], words * 2))
    words[0][0], accuracy[0] = 9, 0
    assert (condition.words, condition.test.objects[0]) == (((1, 2),), (1, 2))
    assert condition.accuracy.tolist() == [0.5, 1]


def test_replace_changes_what_it_is_given_and_keeps_the_rest():
    for condition in CONDITIONS:
        assert [condition.replace() == other for other in CONDITIONS].count(True) == 1
        assert condition.replace(label="y").replace(label=condition.label) == condition
    longer = CONDITIONS[3].replace(words=[["a"], ["b"]], objects=[["new", "c"], ["new"]])
    assert longer.responses.position.tolist() == [1, 1]
    assert xsl.run(xsl.Cooccurrence(), longer).fits[0].perf.tolist() == [0, 0]
    assert CONDITIONS[2].replace(accuracy={"a": 1}) == xsl.Condition(*TRIALS, {"a": 1})


def test_replace_checks_as_a_new_condition_does():
    with pytest.raises(cl.InputError, match="objects has 2 entries"):
        CONDITIONS[0].replace(words=[["a"]])
    with pytest.raises(cl.InputError, match="give accuracy again"):
        CONDITIONS[1].replace(test=xsl.ForcedChoice(["b", "a"], TEST.objects))
    with pytest.raises(cl.InputError, match="not 'shape'"):
        CONDITIONS[0].replace(shape=(1, 1))
