"""`cuelearn conditioning`."""

from cuelearn.cli.tasks import task_app
from cuelearn.cli.trials import Runner, Table

_TRIALS = "trials.csv --cues cues --outcomes outcomes \\\n    --learner subject"
app = task_app(
    "conditioning",
    Table,
    Runner,
    model="rescorla-wagner",
    run="blocking.csv --design 1 -p alpha=0.3 --probe B",
    fit=f"{_TRIALS} --rating expectancy --each",
    compare=f"{_TRIALS} --response answer --model mackintosh --model pearce-hall",
)
