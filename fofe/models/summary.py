"""A model's properties as JSON values."""

from typing import Any

from fofe.models.model import Model
from fofe.nn.parameters import Statistic, named_parameters


def summarize_model(model: Model) -> dict[str, Any]:
    parameters = named_parameters(model.networks).values()
    tagging_options = dict(model.tagging_options)
    if isinstance(gazetteer := tagging_options.get("gazetteer"), dict):
        tagging_options["gazetteer"] = {"names": len(gazetteer)}
    return {
        "labels": list(model.labels),
        "threshold": model.threshold,
        "calibration": model.calibration._asdict(),
        "parameters": sum(p.value.size for p in parameters if not isinstance(p, Statistic)),
        "tables": [
            {"name": table.name, "words": len(table.rows), "dim": table.dim}
            for table in model.network.lexicon.tables
        ],
        "settings": model.get_settings(),
        "tokenizer_version": model.tokenizer_version,
        "tagging_options": tagging_options,
        "record": model.training_metadata,
    }
