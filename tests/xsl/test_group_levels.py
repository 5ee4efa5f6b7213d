"""A Categorical's order of levels, whose first is a hierarchical fit's reference group."""

import pandas as pd

from cuelearn import xsl
from cuelearn.xsl.study import Study


def test_groups_keep_their_order_of_levels():
    training = pd.DataFrame({"words": ["a b", "a"], "objects": ["a b", "a"]})
    age = pd.Categorical(["adult", "child"], ["infant", "child", "adult"])
    test = pd.DataFrame({"participant": [1, 2], "word": "a", "response": ["a", "b"], "age": age})
    (condition,) = xsl.read_conditions(training, test)
    study = Study.of(condition.replace(label="again"), {})
    assert study.groups["age"].tolist() == ["adult", "child"]
    assert study.groups["age"].cat.categories.tolist() == ["infant", "child", "adult"]
    assert study.units_by(("age",)).keys["age"].tolist() == ["child", "adult"]
