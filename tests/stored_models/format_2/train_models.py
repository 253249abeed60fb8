"""How the models in this directory were trained. They must keep loading, so never replace them.

docs/how-fofe-works.md prints the arrays of the stacked one.
"""

from itertools import product
from pathlib import Path

import fofe

NAMES = {
    "PER": ["Ada Lovelace", "Orla Venn", "Tavi", "Ada", "Maria Rusk"],
    "LOC": ["London", "Oslo", "New Kelderby"],
}
TEMPLATES = ["{PER} lived in {LOC}.", "In {LOC} we met {PER} again.", "{PER} left {LOC} in May."]
SETTINGS = {
    "stacked": {
        "width": 4,
        "word_hidden": 16,
        "block_hidden": 4,
        "gated_hidden": 4,
        "span_hidden": 16,
    },
    "thesis": {"layers": 2, "hidden": 16, "word_width": 8, "character_width": 4},
}


def make_document(template, person, location):
    text = template.format(PER=person, LOC=location)
    mentions = [
        fofe.Mention(text.index(name), text.index(name) + len(name), label, name)
        for label, name in [("PER", person), ("LOC", location)]
    ]
    return fofe.Document(text, sorted(mentions))


if __name__ == "__main__":
    documents = [make_document(*parts) for parts in product(TEMPLATES, *NAMES.values())]
    for preset, settings in SETTINGS.items():
        path = Path(__file__).with_name(f"{preset}.fofe")
        fofe.train(documents, path, vectors="none", preset=preset, learning_rate=0.02, **settings)
