# The public names. `__init__.py` reads this file to load each one on first use.
from .analysis.evaluation import evaluate as evaluate
from .analysis.evaluation import link_prediction as link_prediction
from .analysis.evidence import with_evidence as with_evidence
from .analysis.explanation import Explanation as Explanation
from .analysis.explanation import explain as explain
from .analysis.implications import implications as implications
from .analysis.maps import projector_files as projector_files
from .analysis.neighbours import neighbors as neighbors
from .analysis.predictions import predict as predict
from .analysis.predictions import rank as rank
from .analysis.suggestions import suggest as suggest
from .analysis.suspects import suspects as suspects
from .analysis.topics import topics as topics
from .analysis.vectors import vectors as vectors
from .charts.latent_map import plot_map as plot_map
from .charts.precision_curves import plot_precision_recall as plot_precision_recall
from .charts.training_curves import plot_training as plot_training
from .charts.waterfall import plot_explanation as plot_explanation
from .errors import UnischemaError as UnischemaError
from .errors import UnischemaWarning as UnischemaWarning
from .facts.extraction import extract as extract
from .facts.reading import read_facts as read_facts
from .facts.samples import load_sample as load_sample
from .facts.synthetic import synthetic_world as synthetic_world
from .facts.table import Facts as Facts
from .facts.writing import write_table as write_table
from .model.model import Model as Model
from .model.settings import Settings as Settings
from .model.storage import load_model as load_model
from .model.storage import save_model as save_model
from .progress import Progress as Progress
from .training.train import train as train
from .training.tuning import ablation as ablation
from .training.tuning import search as search

__version__: str
