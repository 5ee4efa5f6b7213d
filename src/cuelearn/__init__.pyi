from . import category as category
from . import datasets as datasets
from . import ndl as ndl
from . import plot as plot
from . import xsl as xsl
from .core.errors import ClusterError as ClusterError
from .core.errors import DivergenceError as DivergenceError
from .core.errors import InputError as InputError
from .core.model import Model as Model
from .core.model import option as option
from .core.model import parameter as parameter
from .core.tasks import show_progress as show_progress
from .core.tasks import use_threads as use_threads
from .fitting.comparison import compare as compare
from .fitting.each import fit_each as fit_each
from .fitting.estimation import Estimate as Estimate
from .fitting.estimation import fit as fit
from .fitting.recovery import recover as recover
from .fitting.recovery import recover_models as recover_models
from .fitting.sweeping import sweep as sweep
from .fitting.uncertainty import intervals as intervals
from .io.matrices.storage import load as load
from .io.matrices.storage import save as save
from .io.tables import read_table as read_table
from .io.tables.writing import write_table as write_table

__version__: str
