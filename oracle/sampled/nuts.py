"""All that needs JAX: a NumPyro model's outputs, a digest of its computation, and NUTS compiled for it.

Callers enter `precision` first. It holds for their thread alone, so the user's settings of JAX stay as they are.
"""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from oracle.messages import listed
from oracle.numerics import Array
from oracle.sampled.outputs import FAMILIES, Outputs

try:
    import jax
    import numpyro
    from jax import numpy as jnp
    from numpyro import distributions, handlers
    from numpyro.infer import NUTS
    from numpyro.infer.util import potential_energy
except ImportError as error:
    raise ImportError(
        'sampling needs NumPyro. In the folder of Uncertainty Oracle, run: pip install ".[networks]"'
    ) from error

Model = Callable[..., Any]
Latents = dict[str, Any]
"""Values of the latent sites by name, on the unconstrained scale."""

precision = jax.enable_x64


class Block(NamedTuple):
    """Some consecutive draws of every chain."""

    latents: Latents
    """Each of shape (chain, draw, ...)."""
    divergent: int
    """The number of divergent transitions."""
    states: list[Any]
    """Each chain's, from which it goes on."""


@dataclass(frozen=True)
class Sampler:
    """Samplers that compare equal share their compiled code, so `identity` must cover all that `model` computes."""

    identity: str
    model: Model = field(compare=False)
    tree_depth: int
    length: int
    """Of the warm-up, and of each block."""

    def warm_up(self, chains: int, data: tuple[Array, ...]) -> Block:
        start, _ = _compiled(self)
        states = [start(jax.random.PRNGKey(chain), data) for chain in range(chains)]
        if not all(np.isfinite(state.potential_energy) for state in states):
            raise ValueError(
                "the model gives these data a log density that is not finite wherever NUTS starts"
            )
        return self.advance(states, data)

    def advance(self, states: list[Any], data: tuple[Array, ...]) -> Block:
        _, run = _compiled(self)
        states, draws, divergent = zip(*(jax.device_get(run(state, data)) for state in states), strict=True)
        latents = {name: np.stack([chain[name] for chain in draws]) for name in draws[0]}
        return Block(latents, int(np.sum(divergent)), list(states))


@lru_cache(maxsize=32)
def _compiled(sampler: Sampler) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The data are arguments, so JAX compiles once for each of their shapes."""
    kernel = NUTS(sampler.model, max_tree_depth=sampler.tree_depth)

    def start(key: Any, data: tuple[Array, ...]) -> Any:
        return kernel.init(key, sampler.length, None, data, {})

    def run(state: Any, data: tuple[Array, ...]) -> Any:
        def step(state: Any, _: None) -> Any:
            state = kernel.sample(state, data, {})
            return state, (state.z, state.diverging)

        state, (draws, divergent) = jax.lax.scan(step, state, length=sampler.length)
        return state, draws, divergent

    # Through NumPy, so that a first state has the very types of later ones, and `run` is compiled once.
    compiled_start = jax.jit(start)
    return lambda key, data: jax.device_get(compiled_start(key, data)), jax.jit(run)


def bound(model: Model, x: Array, y: Array) -> tuple[str, Model, tuple[Array, ...]]:
    """A digest of the model's computation, the model, and the arguments with which to call it.

    The digest is of the program that JAX traces, so it covers closures, globals and the functions called. A model
    that applies NumPy to its data cannot be traced on them: it is bound to them, and takes no arguments.
    """
    latents = dict(_prior_latents(model, x))

    def digest(function: Model, data: tuple[Array, ...]) -> str:
        def program(latents: Latents, data: tuple[Array, ...]) -> Any:
            energy = potential_energy(function, data, {}, latents)
            return energy, _parameters(model, data[0] if data else x, latents, jax.random.PRNGKey(0))

        return hashlib.sha256(jax.jit(program).lower(latents, data).as_text().encode()).hexdigest()

    try:
        return digest(model, (x, y)), model, (x, y)
    except jax.errors.JAXTypeError:
        return digest(partial(model, x, y), ()), partial(model, x, y), ()


def observed(model: Model, x: Array, y: Array) -> Array:
    """y in the type that the model's distribution takes, if it is among that distribution's outcomes."""
    _check_rows_are_independent(model, x)
    support = _outcome(_trace(model, x)).support
    if not (possible := np.asarray(support(y))).all():
        index = int(np.argmin(np.broadcast_to(possible, y.shape)))
        raise ValueError(f'y[{index}] is {y[index]:g}, which the distribution at the site "y" cannot give')
    y = y.astype(int) if support.is_discrete else y
    if not handlers.trace(handlers.seed(model, 0)).get_trace(x, y)["y"]["is_observed"]:
        raise ValueError('the model must observe y: write numpyro.sample("y", distribution, obs=y)')
    return y


def prior_outputs(model: Model, x: Array, size: int, seed: int) -> Outputs:
    _check_rows_are_independent(model, x)
    keys = jax.random.split(jax.random.PRNGKey(seed), size)
    return _outputs(model, x, jax.vmap(partial(_parameters, model, x, {}), out_axes=1)(keys))


def posterior_outputs(model: Model, x: Array, latents: Latents) -> Outputs:
    one = partial(_parameters, model, x, key=jax.random.PRNGKey(0))
    return _outputs(model, x, jax.vmap(jax.vmap(one, out_axes=1), out_axes=1)(latents))


def network_model(forward: Callable[..., Any], weights: Callable[[int], int], noise: float | None) -> Model:
    """`forward(u, x, jnp)` gives the outputs for `weights(columns)` standard normal numbers u."""

    def model(x: Any, y: Any = None) -> None:
        outputs = forward(numpyro.sample("u", distributions.Normal().expand([weights(x.shape[1])])), x, jnp)
        if noise is None:
            numpyro.sample("y", distributions.Categorical(logits=outputs), obs=y)
        else:
            numpyro.sample("y", distributions.Normal(outputs[:, 0], noise**0.5), obs=y)

    return model


def _outputs(model: Model, x: Array, parameters: Any) -> Outputs:
    return Outputs(type(_outcome(_trace(model, x))).__name__, np.asarray(parameters))


def _trace(model: Model, x: Any, latents: Latents | None = None, key: Any = 0) -> dict[str, Any]:
    """The model's sites at x. Latent ones that are not given are drawn from the prior."""

    def value(site: dict[str, Any]) -> Any:
        if site["type"] == "sample" and site["name"] == "y":
            return jnp.zeros(site["fn"].shape(), int)  # only its distribution is wanted
        if site["type"] == "sample" and latents and site["name"] in latents:
            return distributions.biject_to(site["fn"].support)(latents[site["name"]])
        return None

    return handlers.trace(handlers.substitute(handlers.seed(model, key), substitute_fn=value)).get_trace(
        x, None
    )


def _outcome(sites: dict[str, Any]) -> Any:
    """The distribution of y, without the wrappers that only reshape it."""
    if sites.get("y", {}).get("type") != "sample":
        raise ValueError(f'the model must sample a site named "y", but its sites are {listed(list(sites))}')
    outcome = sites["y"]["fn"]
    while isinstance(outcome, distributions.ExpandedDistribution | distributions.Independent):
        outcome = outcome.base_dist
    if (family := type(outcome).__name__) not in FAMILIES:
        raise ValueError(f'the site "y" is a {family}, and must be one of {listed(list(FAMILIES), 99)}')
    return outcome


def _parameters(model: Model, x: Any, latents: Latents, key: Any) -> Any:
    """Those of y's distribution: (parameter, input), and a last axis for a vector of logits."""
    sites = _trace(model, x, latents, key)
    outcome, shape = _outcome(sites), sites["y"]["fn"].shape()
    if shape not in ((), (1,), (len(x),)):
        raise ValueError(f'the site "y" must have shape ({len(x)},), an outcome for each input, not {shape}')
    values = [getattr(outcome, name) for name in FAMILIES[type(outcome).__name__][0]]
    classes = jnp.shape(values[0])[len(outcome.batch_shape) :]
    return jnp.stack([jnp.broadcast_to(value, (len(x), *classes)) for value in values])


def _prior_latents(model: Model, x: Array) -> Iterator[tuple[str, Any]]:
    for name, site in _trace(model, x).items():
        if site["type"] == "sample" and name != "y" and not site["is_observed"]:
            if site["fn"].support.is_discrete:
                raise ValueError(f"NUTS cannot sample the discrete site {name!r}: sum it out in the model")
            yield name, distributions.biject_to(site["fn"].support).inv(site["value"])


def _check_rows_are_independent(model: Model, x: Array) -> None:
    """Otherwise draws that were fitted at some inputs would mean something else at others, without any error."""
    longer = np.concatenate([x, x[:1]])
    latents, for_longer = (dict(_prior_latents(model, rows)) for rows in (x, longer))
    for name, value in for_longer.items():
        if name not in latents or jnp.shape(value) != jnp.shape(latents[name]):
            raise ValueError(
                f"the site {name!r} grows with the number of inputs, so its draws say nothing about new inputs"
            )
    first, second = (_parameters(model, rows, latents, 0) for rows in (x, longer))
    if not np.allclose(first, second[:, :-1], rtol=1e-7, atol=1e-9, equal_nan=True):
        raise ValueError(
            "the model's distribution at one input depends on the other inputs. If it standardises x, use a fixed "
            "mean and deviation"
        )
