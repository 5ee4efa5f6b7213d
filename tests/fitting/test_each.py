import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import cuelearn as cl
from cuelearn import category, xsl
from cuelearn.fitting import each
from tests.fitting.known import Coin, Die, answers
from tests.fitting.stored import CALLS

RW = xsl.RescorlaWagner()
QUICK = {"free": ["beta"], "restarts": 1}


def test_a_row_for_each_condition(exact, truth):
    table = cl.fit_each(truth, exact, **QUICK)
    assert table["condition"].tolist() == [c.label for c in exact]
    assert table["beta"].tolist() == pytest.approx([truth.beta] * 6, abs=1e-3)


def test_each_participants_loss_is_of_their_own_responses(answered):
    table = cl.fit_each(RW, answered[:2], [], lapse=0)
    assert table["participant"].tolist() == list(range(1, 22))
    own = cl.fit(RW, answered[:2], [], lapse=0).predict().groupby("participant")["loss"].sum()
    assert table["loss"].tolist() == pytest.approx(own.tolist())
    assert len(cl.fit_each(RW, answered[:2], [], "likelihood", by="condition")) == 2


def test_a_unit_with_nothing_to_score_is_reported_and_stops_no_other(exact, designs):
    table = cl.fit_each(RW, [designs[3], exact[0]], **QUICK).set_index("condition")
    assert table["notes"]["c3"] == "nothing to score"
    assert table.loc["c3", ["beta", "loss"]].isna().all()
    assert table["loss"]["c0"] == cl.fit(RW, exact[0], **QUICK).loss


def test_a_persons_fit_does_not_depend_on_who_is_fitted_beside_them(people):
    call = {"free": ["d", "eta"], "restarts": 2, "tol": 1e-3}
    with cl.use_threads(1):
        table = cl.fit_each(category.Sustain(), people, **call)
    alone = cl.fit(category.Sustain(), people.select(np.array([3])), **call)
    assert table.loc[3, ["d", "eta", "lapse"]].to_dict() == alone.params
    assert table["n_evaluations"][3] == alone.n_evaluations


def test_a_checkpoint_goes_on_from_a_half_written_line(exact, tmp_path, monkeypatch):
    path = tmp_path / "fits.jsonl"
    whole = cl.fit_each(RW, exact, checkpoint=path, **QUICK)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:4]) + lines[4][:20])
    fitted, fit = [], each._fit_units
    monkeypatch.setattr(each, "_fit_units", lambda s, units: fitted.extend(units) or fit(s, units))
    for _ in range(2):
        assert cl.fit_each(RW, exact, checkpoint=path, **QUICK).equals(whole)
    assert sorted(fitted) == sorted(json.loads(line)["unit"] for line in lines[4:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed"),
        ({"reps": 2}, "data"),
        ({"free": {"beta": (0, 1)}}, "free"),
        ({"model": xsl.RescorlaWagner(C=0.9)}, "model"),
        ({"objective": lambda p: p.max()}, "code of the model or objective"),
    ],
)
def test_a_checkpoint_of_another_call_is_refused_and_kept(exact, tmp_path, change, message):
    call = {"model": RW, "data": exact[:2], "objective": sum, "checkpoint": tmp_path / "c", **QUICK}
    cl.fit_each(**call)
    before = (tmp_path / "c").read_bytes()
    with pytest.raises(cl.InputError, match=f"differs in: {message}"):
        cl.fit_each(**call | change)
    assert (tmp_path / "c").read_bytes() == before


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "no line end", "[1]\n"])
def test_another_file_is_not_overwritten(exact, tmp_path, text):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(cl.InputError, match="not a checkpoint"):
        cl.fit_each(RW, exact, checkpoint=tmp_path / "data.csv", **QUICK)
    assert (tmp_path / "data.csv").read_text() == text


def test_a_checkpoint_of_format_1_still_opens(tmp_path):
    path = shutil.copy(Path(__file__).with_name("checkpoint_1.jsonl"), tmp_path)
    stored = json.loads(Path(path).read_text().splitlines()[1])["fit"]
    condition = xsl.Condition([[1, 2], [1]], [[1, 2], [1]], [0.7, 0.5])
    table = cl.fit_each(RW, condition, checkpoint=path, **QUICK)
    assert table.drop(columns="condition").to_dict("records") == [stored]


@pytest.mark.parametrize("name", CALLS)
def test_format_1_resumes_given_no_lapses(name, tmp_path, monkeypatch):
    path = Path(shutil.copy(Path(__file__).with_name(f"checkpoint_1_{name}.jsonl"), tmp_path))
    lines = sorted(map(json.loads, path.read_text().splitlines()[1:]), key=lambda x: x["unit"])
    model, data, call = CALLS[name]
    monkeypatch.setattr(each, "_fit_units", None)
    if "objective" in call:
        with pytest.raises(cl.InputError, match="as it had lapse=0"):
            cl.fit_each(model, data(), checkpoint=path, **call)
    table = cl.fit_each(model, data(), checkpoint=path, lapse=0, **call)
    for row, line in zip(table.to_dict("records"), lines, strict=True):
        stored = line["fit"]
        if name != "weights":
            assert stored.items() <= row.items()
            continue
        total = stored["weights[0]"] + stored["weights[1]"]
        assert row["weights[0]"] == pytest.approx(stored["weights[0]"] / total)
        assert row["aic"] == pytest.approx(stored["aic"] - 2)


def test_shares_and_stochastic_fits_resume_as_they_were(exact, tmp_path):
    for i, (model, data, free) in enumerate(
        [
            (Die((1, 1, 3)), answers([5, 3, 2], [1, 4, 4]), ["odds[0]"]),
            (xsl.ProposeButVerify(), exact[:2], ["alpha"]),
        ]
    ):
        call = {"checkpoint": tmp_path / str(i), "restarts": 1, "n_sim": 3, "max_generations": 3}
        assert cl.fit_each(model, data, free, **call).equals(cl.fit_each(model, data, free, **call))


@pytest.mark.parametrize("groups", [[0, 0, 1, 1], [1, 0, 1, 0], [0, 0, 0, 0]])
def test_a_checkpoint_is_refused_once_people_are_grouped_otherwise(groups, tmp_path):
    frame = answers([9, 1], [6, 4], [7, 3], [2, 8]).to_frame()

    def fit(frame):
        trials = category.Trials.from_frame(frame, "x", "label", learner="who", response="answer")
        return cl.fit_each(Coin(), trials, by="group", checkpoint=tmp_path / "c", lapse=0)

    fit(frame)
    with pytest.raises(cl.InputError, match="the values of by"):
        fit(frame.assign(group=np.repeat(groups, 10)))


def test_a_checkpoint_is_refused_once_the_code_differs_at_an_estimate(tmp_path, monkeypatch):
    call = {"data": answers([9, 1]), "checkpoint": tmp_path / "c", "lapse": 0}
    cl.fit_each(Coin(), **call)
    predict = Coin.predict
    monkeypatch.setattr(
        Coin,
        "predict",
        lambda m, data, c, *more: predict(m, data, {"p": c["p"].clip(0, 0.8)}, *more),
    )
    with pytest.raises(cl.InputError, match="code of the model"):
        cl.fit_each(Coin(), **call)


@pytest.mark.parametrize(
    ("line", "edit", "message"),
    [
        (0, lambda header: header.update(cuelearn_checkpoint=2), "from a later cuelearn"),
        (1, lambda row: row["fit"].update(loss=row["fit"]["loss"] + 1e-6), "code of the model"),
        (1, lambda row: row["fit"].pop("p"), "not a checkpoint"),
    ],
)
def test_an_altered_checkpoint_is_refused(line, edit, message, tmp_path):
    path = tmp_path / "c"
    cl.fit_each(Coin(), answers([9, 1]), checkpoint=path, lapse=0)
    lines = list(map(json.loads, path.read_text().splitlines()))
    edit(lines[line])
    path.write_text("".join(json.dumps(entry) + "\n" for entry in lines))
    with pytest.raises(cl.InputError, match=message):
        cl.fit_each(Coin(), answers([9, 1]), checkpoint=path, lapse=0)


def test_a_run_names_the_person_who_has_no_estimates(exact, designs):
    data = [exact[0], designs[3]]
    with pytest.raises(cl.InputError, match=r"no estimates in row 1 \(nothing to score\)"):
        xsl.run(RW, data, params=cl.fit_each(RW, data, **QUICK))
