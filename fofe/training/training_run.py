"""The stages of a run whose inputs are validated: train each network, tune, and save."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fofe.corpora.text.words import Packed
from fofe.errors import unwrap_keyboard_interrupt
from fofe.models.device import Device
from fofe.models.file import compute_checksum, pack_model, save_model
from fofe.models.model import Model, get_network_class
from fofe.models.network import Network
from fofe.nn.parameters import move_to_device, set_weights
from fofe.training.checkpoint import Checkpoint, TrainerState
from fofe.training.data import TrainingData
from fofe.training.events import Finished, Listener, Notice
from fofe.training.output_files import OutputFiles, check_disk_space
from fofe.training.shards import Stage
from fofe.training.trainer import DivergenceError, Trainer
from fofe.training.tuning import is_reliable, tune
from fofe.vectors.lookup import Lexicon


@dataclass
class TrainingRun:
    data: TrainingData
    stages: Sequence[Stage]
    """What each network is fitted to, in turn."""
    lexicon: Lexicon
    base_model: Model | None
    metadata: dict[str, Any]
    device: Device
    files: OutputFiles | None
    listener: Listener
    monitored: bool
    pretraining_digest: str = ""
    _trainers: list[list[Trainer]] = field(default_factory=list, init=False)
    """For each network, those of the stages that it has started."""

    def run(self) -> Model:
        """Train, and only then replace the output. An interrupted run saves its best beside it."""
        saved_stages = dict(enumerate(c.read_stage_index() for c in self._checkpoints))
        is_resumed = any(index is not None for index in saved_stages.values())
        self.listener(Notice(f"Training on the {self.device.name}."))
        try:
            with unwrap_keyboard_interrupt():
                for member_index in range(self.data.config.model.ensemble_size):
                    self._train_network(member_index, saved_stages.get(member_index))
                model = self._make_model(self._get_latest_trainers())
                if self.files:
                    save_model(model, self.files.model)
        except KeyboardInterrupt:
            self._save_unfinished_model()
            raise
        except DivergenceError:
            self._save_unfinished_model()
            self._remove_checkpoints()  # Resuming would only diverge again.
            raise
        finally:
            self.listener(Finished())
        self._remove_checkpoints()
        if self.files and is_resumed:  # Otherwise the file is another run's only result.
            self.files.unfinished.unlink(missing_ok=True)
        return model

    @cached_property
    def _checkpoints(self) -> list[Checkpoint]:
        if self.files is None:
            return []
        digests = self._compute_digests()
        return [Checkpoint(path, digests, self.files.model) for path in self.files.checkpoints]

    @cached_property
    def _word_lists(self) -> dict[str, Packed]:
        """Counted in the user's text. Rehearsal copies would make rare words look frequent."""
        config = self.data.config
        inherited = self.base_model.network.word_lists if self.base_model else None
        return get_network_class(config.preset).choose_words(
            config, self.lexicon, self.data.train.token_batch, inherited
        )

    def _train_network(self, member_index: int, saved_stage_index: int | None) -> None:
        network = self._make_network(member_index)
        self._trainers.append([])
        for stage_index in range(saved_stage_index or 0, len(self.stages)):
            trainer = Trainer(
                network,
                self.stages[stage_index],
                self.listener,
                compute_dev_f1=self._compute_dev_f1 if self.data.dev else None,
                keeps_best_epoch=is_reliable(self.data.dev),
                member_index=member_index,
                checkpoint=self._checkpoints[member_index] if self.files else None,
                monitored=self.monitored,
                state=TrainerState(stage_index),
            )
            if stage_index == saved_stage_index:
                trainer.resume()
            self._trainers[-1].append(trainer)
            trainer.run()

    def _get_latest_trainers(self) -> list[Trainer]:
        """Return, for each network that has one, the last trainer that finished an epoch."""
        finished = ([t for t in trainers if t.state.best_epoch] for trainers in self._trainers)
        return [trainers[-1] for trainers in finished if trainers]

    def _make_network(self, member_index: int) -> Network:
        config = self.data.config
        rng = np.random.default_rng([config.training.seed, member_index])
        network = get_network_class(config.preset).create(
            config, len(self.data.labels), self.lexicon, self._word_lists, rng
        )
        if self.base_model:
            network.inherit_weights(self.base_model.networks[member_index])
        if self.files and member_index == 0:
            check_disk_space(self.files.model, network)
        move_to_device(network, self.device.xp)
        return network

    def _compute_dev_f1(self, network: Network) -> float:
        assert self.data.dev is not None
        model = self._make_untuned_model([network])
        return tune(model, self.data.dev, self.data.tunes_threshold).score.f1

    def _make_untuned_model(self, networks: list[Network]) -> Model:
        model = Model(networks, self.data.labels)
        if self.base_model:
            model.threshold = self.base_model.threshold
            model.calibration = self.base_model.calibration
        if self.data.config.decoding.fixed_threshold is not None:
            model.threshold = self.data.config.decoding.fixed_threshold
        return model

    def _make_model(self, trainers: list[Trainer]) -> Model:
        for trainer in trainers:
            set_weights(trainer.network, trainer.state.best_weights)
        model = self._make_untuned_model([trainer.network for trainer in trainers])
        model.training_metadata = self.metadata | {"best_epoch": trainers[0].state.best_epoch}
        if self.data.dev:
            tuning = tune(model, self.data.dev, self.data.tunes_threshold)
            model.threshold, model.calibration = tuning.threshold, tuning.calibration
            model.training_metadata["dev"] = tuning.score.to_dict()
        move_to_device(model.networks, np)
        model.precomputed = [network.precompute() for network in model.networks]
        return model

    def _save_unfinished_model(self) -> None:
        trainers = self._get_latest_trainers()
        if self.files and trainers:
            save_model(self._make_model(trainers), self.files.unfinished, self.files.model)
            self.listener(Notice(f"Stopped. The best model so far is {self.files.unfinished}."))

    def _remove_checkpoints(self) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.path.unlink(missing_ok=True)

    def _compute_digests(self) -> dict[str, str]:
        def compute_digest(arrays: list[Any], text: str = "") -> str:
            return compute_checksum({str(i): array for i, array in enumerate(arrays)}, text)

        data_arrays = [
            array
            for examples in (self.data.train, self.data.dev)
            if examples
            for array in (*examples.token_batch, *examples.gold, *(examples.annotation_mask or ()))
            if isinstance(array, np.ndarray)
        ]
        table_arrays = [a for table in self.lexicon.tables for a in table.to_arrays()[0].values()]
        return {
            "data": compute_digest(data_arrays, json.dumps(self.data.labels)),
            "pretraining data": self.pretraining_digest,
            "vectors": compute_digest(table_arrays),
            "settings": json.dumps(self.data.config.to_settings()),
            "base model": pack_model(self.base_model)[1]["crc32"] if self.base_model else "",
        }
