"""Learning-rate schedules. Each returns a multiplier for the learning rate."""


def warm_up_then_linear(progress: float, warm_up: float = 0.03) -> float:
    """Rise to 1 over the fraction `warm_up` of the run, then fall to 0 at its end."""
    return min(progress / warm_up, (1 - progress) / (1 - warm_up))


def decay_each_epoch(epoch: int, epochs: int, final_factor: float) -> float:
    """Fall by a constant factor each epoch, from 1 in epoch 0 to `final_factor` in the last."""
    return final_factor ** (epoch / max(epochs - 1, 1))
