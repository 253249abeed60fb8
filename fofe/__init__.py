"""Named entity recognition with fixed ordinally-forgetting encoding (FOFE).

>>> import fofe
>>> [mention.text for mention in fofe.load()("Ada Lovelace lived in London.")]
['Ada Lovelace', 'London']
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

# In a source tree, `nn/`, `corpora/` and `cli/` are beside this package, and not inside it.
if not Path(__file__).with_name("corpora").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

__all__ = [
    "Document",
    "FofeError",
    "Mention",
    "Mentions",
    "Recognizer",
    "__version__",
    "evaluate",
    "load",
    "read_corpus",
    "tokenize",
    "train",
]

if TYPE_CHECKING:
    from fofe.corpora.document import Document, Mention
    from fofe.corpora.reading import read_corpus
    from fofe.corpora.text.tokens import tokenize
    from fofe.errors import FofeError
    from fofe.evaluation.report import evaluate
    from fofe.tagging.mentions import Mentions
    from fofe.tagging.recognizer import Recognizer, load
    from fofe.training.run import train

    __version__: str
else:
    # Names are imported on first use, so that `fofe --help` imports neither NumPy nor Numba.
    # A type checker that saw `__getattr__` would accept any misspelt name.
    _MODULE_BY_NAME = {
        "Document": "fofe.corpora.document",
        "FofeError": "fofe.errors",
        "Mention": "fofe.corpora.document",
        "Mentions": "fofe.tagging.mentions",
        "Recognizer": "fofe.tagging.recognizer",
        "evaluate": "fofe.evaluation.report",
        "load": "fofe.tagging.recognizer",
        "read_corpus": "fofe.corpora.reading",
        "tokenize": "fofe.corpora.text.tokens",
        "train": "fofe.training.run",
    }

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("fofe-ner")
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module 'fofe' has no attribute {name!r}")
        return getattr(import_module(_MODULE_BY_NAME[name]), name)

    def __dir__() -> list[str]:
        return __all__
