"""The manual's own models beside the built-in ones: `python -m benchmarks.own_models`."""

import re
import tempfile
from pathlib import Path

import cuelearn as cl
from benchmarks.harness import best_time
from benchmarks.inputs import Inputs
from benchmarks.xsl import random_candidates
from cuelearn import category

PAGE = Path(__file__).parent.parent / "docs" / "how-to" / "own-model.md"


def main():
    page = {"__name__": __name__}
    for code in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[:2]:
        exec(code, page)
    with tempfile.TemporaryDirectory() as folder:
        designs = {
            "Shepard's problems": category.simulate(
                category.Gcm(5), category.studies.shepard()
            ).data,
            "five dimensions": Inputs("usual", Path(folder)).trials,
        }
    print("\n| Model | Trials | Time of a sweep, against the built-in model's |\n|---|---|---|")
    # With these values each is the same model as ours, and so does the same work.
    pairs = [
        (page["MyAlcove"](), category.Alcove()),
        (page["Curious"](novelty=0), category.Sustain()),
    ]
    for own, ours in pairs:
        candidates = random_candidates(ours, 64)
        for name, trials in designs.items():
            (theirs, a), (built_in, b) = (
                best_time(lambda m=m, t=trials, c=candidates: cl.sweep(m, t, c), 9)
                for m in (own, ours)
            )
            assert abs(a.min() - b.min()) < 1e-6
            print(f"| `{type(own).__name__}` | {name} | {theirs / built_in:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
