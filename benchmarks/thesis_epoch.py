"""Time an English epoch of the thesis preset, beside the same network in eager PyTorch.

    python -m benchmarks.thesis_epoch DATA --vectors SOURCE... [--device cuda]

Both read the same batches, encoded by fofe in a second thread, and train the same parameters.
Tagging is timed too, with the first layer factorised per token and fragment by fragment.
"""

import time
from pathlib import Path
from typing import Any

import click
import numpy as np

import fofe
from benchmarks.corpora import CORPORA, data_argument, vectors_option
from fofe.corpora.text.token_batch import make_token_batch
from fofe.decoding import keep_best_label_per_span
from fofe.errors import import_extra
from fofe.fragments.examples import Examples
from fofe.training.events import EpochEnded, Event
from fofe.training.trainer import prefetch_batches


def time_pytorch(network: Any, examples: Examples, device: str, sparse: bool, epochs: int) -> float:
    """Return the fastest epoch. `sparse` chooses the form of the projections' gradients."""
    torch = import_extra("torch", "bench")
    nn, settings = torch.nn, network.config.training
    bags = {
        group: nn.EmbeddingBag.from_pretrained(
            torch.tensor(layer.table.value, device=device),
            freeze=False,
            mode="sum",
            sparse=sparse,
            include_last_offset=True,
        )
        for group, layer in network.layers.get_projections().items()
    }
    *hidden, output = (dense.weight.value.shape for dense in network.layers.dense)
    layers = [nn.Dropout(settings.input_dropout)]
    for input_dim, output_dim in hidden:
        layers += [nn.Linear(input_dim, output_dim), nn.BatchNorm1d(output_dim)]
        layers += [nn.ReLU(), nn.Dropout(settings.dropout)]
    classifier = nn.Sequential(*layers, nn.Linear(*output)).to(device)
    optimizers = [
        torch.optim.AdamW(
            classifier.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        ),
        torch.optim.SGD([bag.weight for bag in bags.values()], 0.05),
    ]

    def to_tensor(array: np.ndarray) -> Any:
        return torch.from_numpy(array).to(device, non_blocking=True)

    loader, seconds = network.make_data_loader(examples), []
    batch: Any
    for epoch in range(epochs):
        started = time.perf_counter()
        for batch in prefetch_batches(
            loader.iter_batches(np.random.default_rng(epoch)), loader.steps_per_pass
        ):
            parts = [
                bags[group](to_tensor(columns), to_tensor(starts), to_tensor(weights)).view(
                    batch.size, -1
                )
                for group, (starts, columns, weights) in batch.inputs.codes.items()
            ]
            loss = nn.functional.cross_entropy(
                classifier(torch.cat(parts, 1)), to_tensor(batch.targets)
            )
            loss.backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
        loss.item()  # Waits for the GPU.
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def time_tagging(network: Any, documents: list[fofe.Document]) -> None:
    batch, results, seconds = make_token_batch(documents), [], []
    for score in (network.make_scorer().find_candidates, network.find_reference_candidates):
        score(make_token_batch(documents[:1]), 0.5)
        started = time.perf_counter()
        results.append(score(batch, 0.0))
        seconds.append(time.perf_counter() - started)
    factorised, reference = (keep_best_label_per_span(candidates).scores for candidates in results)
    print(
        f"Tagging, factorised per token: {len(batch.starts) / seconds[0]:,.0f} tokens a second, "
        f"{seconds[1] / seconds[0]:.2f} times as fast; "
        f"scores within {abs(factorised - reference).max():.0e}"
    )


def compare_with_pytorch(data: Path, vectors: Any, device: str, epochs: int) -> None:
    corpus, seconds = CORPORA["conll2003"], []
    train = corpus.read(data, "train")

    def record_epoch(event: Event) -> None:
        if isinstance(event, EpochEnded):
            seconds.append(event.seconds)

    # One dev document, so that scoring it takes next to nothing of an epoch's time.
    options = {"vectors": vectors, "device": device, "epochs": epochs, "listener": record_epoch}
    model = fofe.train(train, dev=train[:1], preset="thesis", **options).model
    print(f"fofe: {min(seconds):.2f} s an epoch, the fastest of {epochs}")
    time_tagging(model.network, corpus.read(data, "dev")[:60])
    examples = Examples.from_documents(train, model.labels, characters=False, training=True)
    for sparse in (True, False):
        peer = time_pytorch(model.network, examples, device, sparse, epochs)
        gradient_type = "sparse" if sparse else "dense"
        print(
            f"PyTorch, {gradient_type} gradients: {peer:.2f} s, "
            f"{peer / min(seconds):.2f} times as long"
        )


@click.command(help=__doc__)
@data_argument
@vectors_option
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
@click.option("--epochs", default=2)
def main(data: Path, vectors: tuple[str, ...], device: str, epochs: int) -> None:
    compare_with_pytorch(data, vectors, device, epochs)


if __name__ == "__main__":
    main()
