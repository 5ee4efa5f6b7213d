import collections
import gzip
import os
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import cuelearn as cl
from cuelearn import ndl
from cuelearn.ndl.learning import backward, blocks, forward, streams
from tests.cases import reference
from tests.ndl import delta_rule
from tests.ndl.delta_rule import assert_close, random_events


@pytest.fixture(params=["forwards", "backwards"])
def direction(request, monkeypatch):
    backwards = request.param == "backwards"
    monkeypatch.setattr(blocks, "goes_backwards", lambda x: backwards and x.betas[0] == x.betas[1])
    return request.param


@pytest.mark.parametrize("case", reference("ndl_incremental"))
def test_equals_pyndl(case, direction):
    found, expected = ndl.learn(pd.DataFrame(case["events"]), **case["options"]), case["expected"]
    expected = pd.DataFrame(expected["weights"], expected["cues"], expected["outcomes"])
    assert_close(found, expected.sort_index().sort_index(axis=1), 1e-9)


def test_pyndls_own_files(public, direction):
    folder = public / "pyndl"
    expected = cl.load(folder / "weights_event_file_simple_ndl2.csv").to_pandas()
    assert_close(ndl.learn(folder / "event_file_simple.tab.gz", remove_duplicates=False), expected)
    for name in "multiple_cues", "trigrams_to_word":
        path = folder / f"event_file_{name}.tab.gz"
        events = pd.read_csv(path, sep="\t").rename(columns=str.title)
        assert_close(ndl.learn(path), delta_rule.weights(events))


@given(
    sizes=st.tuples(st.integers(0, 60), *[st.sampled_from([1, 5, 17, 33, 64, 65, 131])] * 2),
    betas=st.sampled_from([(0.1, 0.1), (0.2, 0.05), (0.1, 0.0), (0.0, 0.0)]),
    once=st.booleans(),
    continued=st.booleans(),
    seed=st.integers(0, 99),
)
def test_equals_the_plain_rule(direction, sizes, betas, once, continued, seed):
    rng = np.random.default_rng(seed)
    events = random_events(*sizes, seed)
    alpha = {f"c{i}": rng.uniform(0, 0.1) for i in range(sizes[1])}
    start = None
    if continued:  # with labels in no order, of which the events lack some
        cues, outcomes = ([f"{x}{i}" for i in rng.permutation(150)[:70]] for x in "co")
        start = xr.DataArray(rng.normal(size=(70, 70)), {"cue": cues, "outcome": outcomes})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_SPAN_LABELS", 100)
        found = ndl.learn(events, alpha, betas, 2.5, weights=start, remove_duplicates=once)
    assert_close(found, delta_rule.weights(events, alpha, betas, 2.5, start, once))


def test_the_result_does_not_depend_on_how_the_work_is_spread(direction, tmp_path):
    events = ndl.read_events(random_events(900, 150, 200))
    start = ndl.learn(random_events(50, 160, 30, seed=1))
    with cl.use_threads(1):
        expected = ndl.learn(events, weights=start)
    with cl.use_threads(2):
        xr.testing.assert_identical(ndl.learn(events, weights=start), expected)
    with ThreadPoolExecutor(2) as pool:
        xr.testing.assert_identical(ndl.learn(events, weights=start, executor=pool), expected)
    for name in "w.zarr", "w.nc":
        cl.save(start, tmp_path / name)
        ndl.learn(events, weights=tmp_path / name, out=tmp_path / name)
        xr.testing.assert_identical(cl.load(tmp_path / name), expected)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["w.nc", "w.zarr"]


@pytest.mark.parametrize(
    ("sizes", "betas", "continued", "backwards"),
    [
        ((500, 20, 300), (0.1, 0.1), False, True),
        ((500, 20, 300), (0.1, 0.2), False, False),
        ((500, 300, 20), (0.1, 0.1), False, False),
        ((5000, 20, 300), (0.1, 0.1), True, True),
        ((3, 20, 20), (0.1, 0.1), True, False),
    ],
)
def test_the_cheaper_direction_is_chosen(monkeypatch, sizes, betas, continued, backwards):
    start = ndl.learn(random_events(300, 100, 300)) if continued else None
    module, name = (forward, "learn_columns") if backwards else (backward, "learn_rows")
    monkeypatch.setattr(module, name, lambda *_: pytest.fail("the slower pass ran"))
    assert ndl.learn(random_events(*sizes), betas=betas, weights=start).values.any()


def test_two_parts_equal_one_and_leave_the_first_alone(direction):
    events = random_events(200, 40, 70)
    first = ndl.learn(events[:60])
    kept, whole = first.copy(deep=True), ndl.learn(events)
    for start in first, first.T.rename(cue="cues", outcome="outcomes").copy(), first.to_pandas():
        assert_close(ndl.learn(events[60:], weights=start), whole.to_pandas())
    assert ndl.learn(events[60:], weights=first).attrs["n_events"] == 200
    xr.testing.assert_identical(first, kept)


def test_a_background_cue_goes_on_learning():
    events = random_events(30, 5, 4)
    start = ndl.learn([("Environ_c1", "o1")]).assign_attrs(add_background=True)
    found = ndl.learn(events, weights=start)
    with_background = events.assign(Cues=events.Cues + "_Environ")
    assert_close(found, delta_rule.weights(with_background, start=start))
    assert found.attrs["add_background"] is True


def test_frequencies_epochs_and_shuffling():
    events = random_events(20, 6, 5).assign(Frequency=[0, 1, 2, 3] * 5)
    with pytest.raises(cl.InputError, match=r"row 3 has frequency 2.*shuffle=True"):
        ndl.learn(events)
    repeated = events.loc[events.index.repeat(events.Frequency)]
    twice = ndl.learn(events, shuffle=False, epochs=2)
    assert_close(twice, delta_rule.weights(pd.concat([repeated] * 2)))

    order = ndl.trace(events, shuffle=True, seed=3, epochs=2).activation.row.values
    assert sorted(order[:30]) == sorted(order[30:]) == list(repeated.index)
    assert list(repeated.index) != list(order[:30]) != list(order[30:])
    shuffled = ndl.learn(events, shuffle=True, seed=3, epochs=2)
    assert_close(shuffled, delta_rule.weights(events.loc[order]))
    unseeded = ndl.learn(events, shuffle=True)
    xr.testing.assert_identical(ndl.learn(events, shuffle=True, seed=unseeded.seed), unseeded)


def test_a_label_seen_only_at_frequency_zero_keeps_its_zeros(direction):
    found = ndl.learn([("a", "x", 1), ("b", "y", 0)], 1, (0.5, 0.5))
    assert_close(found, pd.DataFrame([[0.5, 0], [0, 0]], ["a", "b"], ["x", "y"]))


def test_an_empty_event_file(tmp_path):
    path = tmp_path / "events.tab.gz"
    path.write_bytes(gzip.compress(b"cues\toutcomes\n"))
    for out in None, tmp_path / "w.zarr", tmp_path / "w.nc":
        assert ndl.learn(path, out=out).values.shape == (0, 0)
        assert out is None or cl.load(out).dims == ("cue", "outcome")
    start = ndl.learn([("a", "x")])
    xr.testing.assert_equal(ndl.learn(path, weights=start), start)


def test_going_on_counts_repeated_cues_as_the_weights_did():
    events = [("a_a_b", "x")] * 4
    first = ndl.learn(events[:2], remove_duplicates=False)
    found = ndl.learn(events[2:], weights=first)
    xr.testing.assert_allclose(found, ndl.learn(events, remove_duplicates=False))
    assert not found.remove_duplicates
    assert ndl.learn(events, weights=first, remove_duplicates=True).remove_duplicates


def test_an_outcome_twice_is_simply_present(direction):
    assert ndl.learn([("a", "x_x")], 1, (0.5, 0.5), remove_duplicates=False).item() == 0.5


def test_a_generator_with_labels_of_any_script():
    words = ["naïve", "дом", "家", "कि", "NA"]
    found = ndl.learn(([word], [word]) for word in words)
    assert_close(found, pd.DataFrame(0.01 * np.eye(5), sorted(words), sorted(words)))


def test_a_defaultdict_of_alphas_is_used_but_not_changed():
    alpha = collections.defaultdict(lambda: 0.5, {7: 1.0})
    assert ndl.learn([("7_b", "x")], alpha).values.tolist() == [[0.1], [0.05]]
    assert alpha == {7: 1.0}


def test_decay_ends_before_it_becomes_denormal():
    weight = ndl.learn([("a", "x", 1), ("a", "", 1050)], 1, (0.6, 0.5), shuffle=False).item()
    assert np.finfo(float).tiny < weight < 1e-200


@pytest.mark.parametrize("n", [4, 3000])  # just past the limit, and past overflow
def test_divergence(direction, tmp_path, n):
    for out in None, tmp_path / "w.zarr":
        with pytest.raises(cl.DivergenceError, match="lower alpha or betas"):
            ndl.learn([("a_b_c", "x")] * n, 1, (1, 1), out=out)
    assert not list(tmp_path.iterdir())
    assert abs(ndl.learn([("a_b_c", "x")] * 3, 1, (1, 1))).max() == 3
    large = xr.DataArray([[1e6]], {"cue": ["a"], "outcome": ["x"]})
    assert ndl.learn([("a", "x")], weights=large).item() > 9e5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": {"b": 0.1}}, "no value for the cue 'a'"),
        ({"alpha": {"a": np.nan}}, r"alpha\['a'\]"),
        ({"betas": 0.1}, "betas must be a pair"),
        ({"betas": (0.1, np.inf)}, r"betas\[1\]"),
        ({"lambda_": "1"}, "lambda_"),
        ({"epochs": 0}, "epochs"),
        ({"shuffle": "yes"}, "shuffle"),
        ({"dtype": "int8"}, "dtype"),
        ({"out": "w.txt"}, r"\.nc or \.zarr"),
        ({"weights": np.ones((1, 1))}, "labelled"),
        ({"weights": pd.DataFrame([[np.nan]], ["a"], ["x"])}, "finite"),
        ({"events": [("a", "x", 0.5)]}, "row 1 has frequency 0.5"),
        ({"events": [("a", "x", 1e15)], "shuffle": True}, "GB of memory"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cl.InputError, match=message):
        ndl.learn(**{"events": [("a", "x")], **options})


def square(n):
    labels = [f"{i:07}" for i in range(n)]
    return pd.DataFrame({"Cues": labels, "Outcomes": labels})


def test_what_cannot_fit_is_refused_with_the_way_out(monkeypatch, tmp_path):
    with pytest.raises(cl.InputError, match=r"400,000 × 400,000 weights .* GB .*weights\.zarr"):
        ndl.learn(square(400_000))
    usage = collections.namedtuple("usage", "free")(10)
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    with pytest.raises(cl.InputError, match="GB of disk"):
        ndl.learn(square(3), out=tmp_path / "w.zarr")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
def test_more_than_2_to_the_32_weights(monkeypatch, tmp_path):
    """Only the last tile is learnt, into a file that is otherwise a hole."""
    n = 66_000

    def last_tile(training, dtype, executor):
        weights = np.asarray(np.memmap(tmp_path / "w", dtype, "w+", shape=training.shape))
        backward.learn_rows(training, np.array([n - 1]), weights, np.array([n - 1]))
        return weights

    monkeypatch.setattr("cuelearn.ndl.learning.rescorla_wagner.learn_in_memory", last_tile)
    found = ndl.learn(square(n), 1, (0.5, 0.5))
    assert found.size > 2**32
    assert found[-1, -2:].values.tolist() == [0, 0.5]

    # The forward pass reads and writes every row, so it gets two rows of 2³² columns.
    wide = np.asarray(np.memmap(tmp_path / "wide", float, "w+", shape=(2, 2**32)))
    tile, cell, last = np.array([3.0, 4.0]), np.zeros(1, np.uint64), 2**32 - 1
    forward._collect(tile, cell, 1, wide, last, 1e3)
    assert wide[:, -1].tolist() == [3, 4]
    forward._fill(tile, cell, 1, wide, np.array([last]), np.array([1, 0]))
    assert tile.tolist() == [4, 3]


class TestAStoreThatIsCutShort:
    events = random_events(300, 200, 200)

    @pytest.fixture
    def written(self, monkeypatch):
        """The blocks that were written. The one at `fail_at` raises `error`."""
        write = blocks._write_block

        class Log(list):
            fail_at, error = None, KeyboardInterrupt

        def logged(shared, block):
            if len(log) == log.fail_at:
                log.fail_at = None
                raise log.error
            write(shared, block)
            log.append(block.start)

        log = Log()
        monkeypatch.setattr(blocks, "_write_block", logged)
        with cl.use_threads(1):
            yield log

    def test_is_refused_and_then_finished(self, direction, written, tmp_path):
        path, written.fail_at = tmp_path / "w.zarr", 2
        with pytest.raises(KeyboardInterrupt):
            ndl.learn(self.events, out=path)
        with pytest.raises(cl.InputError, match=r"incomplete.*repeat the call"):
            cl.load(path)
        xr.testing.assert_identical(ndl.learn(self.events, out=path), ndl.learn(self.events))
        assert written == [0, 64, 128, 192]

    @pytest.mark.parametrize("change", ["alpha", "order", "weights"])
    def test_never_mixes_with_another_call(self, written, tmp_path, change):
        path, start = tmp_path / "w.zarr", ndl.learn(self.events[:50])
        cl.save(start, path)
        call = {"events": self.events, "weights": start}
        written.fail_at, written.error = 2, CancelledError
        with pytest.raises(CancelledError):
            ndl.learn(**call, out=path)
        xr.testing.assert_identical(cl.load(path), start)
        call |= {
            "alpha": {"alpha": 0.2},
            "order": {"events": self.events[::-1]},
            "weights": {"weights": start.copy(data=-start.values)},
        }[change]
        xr.testing.assert_identical(ndl.learn(**call, out=path), ndl.learn(**call))
        assert [path.name for path in tmp_path.iterdir()] == ["w.zarr"]


def test_float32_is_rounded_only_at_the_end(tmp_path):
    events = random_events(100, 10, 12)
    found = ndl.learn(events, dtype="float32", out=tmp_path / "w.zarr")
    assert found.dtype == np.float32
    np.testing.assert_array_equal(found, ndl.learn(events).astype(np.float32))


def test_order_matters_on_the_serbian_nouns(public):
    nouns = cl.datasets.load("serbian")
    nouns = nouns.assign(Cues=ndl.ortho_coding(nouns.WordForm, grams=2), Outcomes=nouns.LemmaCase)
    lemmas = nouns.LemmaCase.str.split("_").str[0].to_numpy()

    def recognised(shuffle):
        weights = ndl.learn(nouns, shuffle=shuffle, seed=0).sel(outcome=sorted(set(lemmas)))
        activations = ndl.estimate_activations(nouns, weights).activation_matrix
        return np.mean(activations.idxmax("outcome").values == lemmas)

    assert recognised(False) == pytest.approx(0.55, abs=0.01)
    assert recognised(True) == pytest.approx(0.87, abs=0.02)
