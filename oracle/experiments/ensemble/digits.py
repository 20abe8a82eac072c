"""The built-in ensemble. `python -m oracle.experiments.ensemble.digits` trains it again."""

from pathlib import Path

import numpy as np

from oracle.numerics import Array

FILE = Path(__file__).with_name("digits.npz")
MEMBERS, TRAINING_IMAGES = 16, 1200
CREDIT = (
    f"{MEMBERS} networks with one hidden layer, trained from different random weights on the first "
    f"{TRAINING_IMAGES:,} of scikit-learn's digits, predict the rest. The images and labels are "
    "E. Alpaydin's Optical Recognition of Handwritten Digits (1998), from UCI's Machine Learning Repository."
)


def train(member: int) -> tuple[Array, Array]:
    """One network's probabilities for the held-out images, and their labels."""
    from sklearn.datasets import load_digits
    from sklearn.neural_network import MLPClassifier

    pixels, labels = load_digits(return_X_y=True)
    network = MLPClassifier((32,), learning_rate_init=0.01, max_iter=500, random_state=member)
    network.fit(pixels[:TRAINING_IMAGES] / 16, labels[:TRAINING_IMAGES])
    return network.predict_proba(pixels[TRAINING_IMAGES:] / 16), labels[TRAINING_IMAGES:]


if __name__ == "__main__":
    members, labels = zip(*map(train, range(MEMBERS)), strict=True)
    np.savez_compressed(FILE, probabilities=np.array(members, np.float32), labels=labels[0])
