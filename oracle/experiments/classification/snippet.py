"""A script on the public API that reproduces the two terms."""

from oracle.scenarios.scenario import Scenario


def snippet(scenario: Scenario) -> str:
    count, waves = scenario["truth.count"], scenario["truth"] == "waves"
    angles = f"2 * np.pi * ({count} * x[:, None] - (np.arange(classes) + 0.5) / classes)"
    clean = (
        f"softmax({scenario['truth.sharpness']} * np.cos({angles}), axis=1)"
        if waves
        else f"np.eye(classes)[(x * {count}).astype(int) % classes]"
    )
    lines = [
        "import numpy as np",
        *["from scipy.special import softmax"] * waves,
        "import oracle\n",
        f"classes, cells, noise = {scenario['classes']}, {scenario['cells']}, {scenario['noise']}",
        f"x, chance = np.random.default_rng({scenario['seed']}).random(({scenario['n']}, 2)).T",
        f"clean = {clean}",
        "truth = (1 - noise) * clean + noise / classes",
        "y = (chance[:, None] >= truth.cumsum(axis=1)[:, :-1]).sum(axis=1)\n",
        f"alpha = np.full((cells, classes), {float(scenario['concentration'])})",
        "np.add.at(alpha, ((x * cells).astype(int), y), 1)",
        "split = oracle.DirichletCategorical(alpha=alpha).decompose()",
        'for name in ("expected_entropy", "mutual_information"):',
        f'    print(name, "=", getattr(split, name).mean(){scenario.unit.in_code})\n',
    ]
    return "\n".join(lines)
