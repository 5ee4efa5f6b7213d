import json
import shutil
from pathlib import Path

import pytest

import cuelearn as cl
from cuelearn import xsl
from cuelearn.fitting import each

RW = xsl.RescorlaWagner()
QUICK = {"free": ["beta"], "restarts": 1}


def test_a_row_for_each_condition(exact, truth):
    table = cl.fit_each(truth, exact, **QUICK)
    assert table["condition"].tolist() == [c.label for c in exact]
    assert table["beta"].tolist() == pytest.approx([truth.beta] * 6, abs=1e-3)


def test_each_participants_loss_is_of_their_own_responses(answered):
    table = cl.fit_each(RW, answered[:2], [], "likelihood")
    assert table["participant"].tolist() == list(range(1, 22))
    assert table["loss"].sum() == pytest.approx(cl.fit(RW, answered[:2], [], "likelihood").loss)
    assert len(cl.fit_each(RW, answered[:2], [], "likelihood", by="condition")) == 2


def test_a_unit_with_nothing_to_score_is_named(exact, designs):
    with pytest.raises(cl.InputError, match="condition c3: there is nothing to score"):
        cl.fit_each(RW, [exact[0], designs[3]], **QUICK)


def test_a_checkpoint_goes_on_from_a_half_written_line(exact, tmp_path, monkeypatch):
    path = tmp_path / "fits.jsonl"
    whole = cl.fit_each(RW, exact, checkpoint=path, **QUICK)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:4]) + lines[4][:20])
    fitted, fit_unit = [], each._fit_unit
    monkeypatch.setattr(each, "_fit_unit", lambda s, unit: fitted.append(unit) or fit_unit(s, unit))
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
