from .estimation import estimate as estimate
from .lexicon import Lexicon as Lexicon
from .lexicon import load as load
from .meanings import read_vectors as read_vectors
from .meanings import simulate_meanings as simulate_meanings
from .results import accuracy as accuracy
from .splitting import split as split
