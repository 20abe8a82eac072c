"""Small fully connected networks, all members trained at once by full-batch Adam.

They are written in NumPy because scikit-learn's networks can neither predict a variance nor add a fixed function.
"""

from collections.abc import Callable, Sequence

import numpy as np

from oracle.numerics import Array

Layers = list[Array]
"""For each layer, an array (member, inputs + 1, outputs) whose last row is the biases."""
Masks = Sequence[Array | float]
"""For each layer, the factors by which dropout multiplies its inputs."""


def forward(layers: Layers, x: Array, activation: str, masks: Masks = ()) -> list[Array]:
    """Each layer's inputs before dropout, and then the outputs (member, row, output)."""
    values = [x]
    for number, layer in enumerate(layers):
        kept = values[-1] * masks[number] if masks else values[-1]
        output = kept @ layer[:, :-1] + layer[:, -1:]
        if number < len(layers) - 1:
            output = np.tanh(output) if activation == "tanh" else np.maximum(output, 0)
        values.append(output)
    return values


def gradients(
    layers: Layers, x: Array, activation: str, slope: Callable[[Array], Array], masks: Masks = ()
) -> Layers:
    """Of the summed loss, by backpropagation. `slope(outputs)` is its gradient in the outputs."""
    *inputs, outputs = forward(layers, x, activation, masks)
    back, found = slope(outputs), []
    for number, values in reversed(list(enumerate(inputs))):
        mask = masks[number] if masks else 1.0
        found.append(np.concatenate([(values * mask).mT @ back, back.sum(axis=1, keepdims=True)], axis=1))
        if number:
            back = back @ layers[number][:, :-1].mT * mask
            back *= 1 - values**2 if activation == "tanh" else values > 0
    return found[::-1]


def adam(parameters: list[Array], gradient: Callable[[], list[Array]], steps: int, rate: float) -> None:
    """Update the parameters in place, with a rate that falls linearly to 0 (Kingma and Ba 2015)."""
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
    for step in range(1, steps + 1):
        size = rate * (1 - (step - 1) / steps) * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        for parameter, slope, (first, second) in zip(parameters, gradient(), moments, strict=True):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            parameter -= size * first / (np.sqrt(second) + 1e-8)
