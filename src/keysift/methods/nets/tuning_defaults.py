"""How fast and how long an encoder is fine-tuned, where the caller does not say."""

from keysift.methods.contract import TrainingSet
from keysift.methods.nets.training_loop import SHORTEST_ROUND
from keysift.methods.nets.transformer import config_of

# The learning rate falls with an encoder's size, which is its layers times the square of their width.
RATE_TIMES_SIZE, LOWEST_RATE, HIGHEST_RATE = 180, 1e-5, 2e-4
# So many epochs that the encoder sees about this many rows, or this many for each label if that is more.
LEAST_ROWS, ROWS_A_LABEL, MOST_EPOCHS = 8000, 1500, 10


def rate_and_epochs(
    data: TrainingSet, encoder: str, batch_size: int, least_epochs: float
) -> dict[str, float]:
    """This fetches the encoder's description, so a wrong name is refused before any work."""
    config = config_of(encoder)
    rate = RATE_TIMES_SIZE / (config.num_hidden_layers * config.hidden_size**2)
    wanted = max(LEAST_ROWS, ROWS_A_LABEL * data.targets.count)
    rows = max(len(data.targets), SHORTEST_ROUND * batch_size)  # an epoch of tiny data is repeated
    return {
        "learning_rate": float(f"{min(max(rate, LOWEST_RATE), HIGHEST_RATE):.1g}"),
        "epochs": float(min(max(round(wanted / rows), least_epochs), MOST_EPOCHS)),
    }
