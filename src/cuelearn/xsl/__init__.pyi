from .conditions import Condition as Condition
from .conditions import ForcedChoice as ForcedChoice
from .lexicon import score_lexicon as score_lexicon
from .model import WordModel as WordModel
from .reading import read_conditions as read_conditions
from .running import Fit as Fit
from .running import Run as Run
from .running import run as run

def __getattr__(name: str): ...  # the models, which are found in `xsl.models`
