"""The events that the trainer sends to its listener, such as a progress bar or the monitor page."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Notice:
    """Information about the run. Problems are reported through `warnings`."""

    message: str


@dataclass(frozen=True)
class Started:
    """A stage begins. A run may have several, such as "network 1 of 4"."""

    total_steps: int
    epochs: int
    first_step: int
    """Above 0 when a run resumes."""
    stage: str


@dataclass(frozen=True)
class Progress:
    """Sent every few steps."""

    step: int
    epoch: int
    examples: int
    """Tokens or fragments seen since `Started`."""
    loss: float
    learning_rate: float


@dataclass(frozen=True)
class Health:
    """Statistics, by layer, that show whether the network trains well."""

    step: int
    update_ratios: dict[str, float]
    """Size of the last update over the size of the weights; healthy near 1e-3."""
    activation_stds: dict[str, float]


@dataclass(frozen=True)
class EpochEnded:
    """A pass over the data is done. Epochs count from 1."""

    epoch: int
    step: int
    loss: float
    dev_f1: float | None
    """In percent; None without dev data."""
    best: bool
    seconds: float


@dataclass(frozen=True)
class Finished:
    """The last stage is done."""


type Event = Notice | Started | Progress | Health | EpochEnded | Finished
type Listener = Callable[[Event], None]


def log_notices(event: Event) -> None:
    """The default listener."""
    if isinstance(event, Notice):
        logger.info("%s", event.message)
