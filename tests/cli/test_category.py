"""The curves of `cuelearn category`."""

import matplotlib.pyplot as plt
import pytest

import cuelearn as cl
from cuelearn import category
from cuelearn.cli.trials import Table


def test_means_of_named_items(tmp_path):
    trials, means = tmp_path / "trials.csv", tmp_path / "means.csv"
    trials.write_text("item,kind\nowl,A\ncat,B\n")
    source, model = (
        Table([trials], ["item"], "kind", curves=means, curve_by=["item"]),
        category.Gcm(),
    )
    means.write_text("item,accuracy\nowl,0.75\ncat,0.25\n")
    ax = source.draw(category.run(model, source.read(model)))
    plt.close(ax.figure)
    assert ax.collections[0].get_offsets().tolist() == [[1, 0.75], [0.5, 0.25]]
    for text, message in [
        ("item,mean\n", "named error or accuracy"),
        ("item,error\nowl,25\n", "0 to 1"),
    ]:
        means.write_text(text)
        with pytest.raises(cl.InputError, match=rf"means\.csv.*{message}"):
            source.read(model)
