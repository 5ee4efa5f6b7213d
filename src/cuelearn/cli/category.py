"""`cuelearn category`."""

from cuelearn.cli.tasks import task_app
from cuelearn.cli.trials import Runner, Table

_TRIALS = "trials.csv --dimensions size,colour --label category \\\n    --learner subject"
app = task_app(
    "category",
    Table,
    Runner,
    model="sustain",
    run=f"{_TRIALS} -p r=9 -p eta=0.09",
    fit=f"{_TRIALS} --response answer --each",
    compare=f"{_TRIALS} --response answer --model sustain --model alcove",
)
