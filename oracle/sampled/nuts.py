"""All that needs JAX: a NumPyro model's outputs, a digest of its computation, and NUTS compiled for it.

Callers enter `exclusively` first.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from oracle.messages import listed
from oracle.numerics import Array
from oracle.sampled.outputs import FAMILIES, Outputs

try:
    import jax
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

_LOCK = threading.RLock()


@contextmanager
def exclusively(float64: bool) -> Iterator[None]:
    """One thread at a time, since all share NumPyro's handlers. The precision is set for this block alone."""
    with _LOCK, jax.enable_x64(float64):
        yield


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
        after, draws, divergent = zip(*(jax.device_get(run(state, data)) for state in states), strict=True)
        latents = {name: np.stack([chain[name] for chain in draws]) for name in draws[0]}
        return Block(latents, int(np.sum(divergent)), list(after))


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
    latents = _some_latents(model, x)

    def digest(function: Model, data: tuple[Array, ...]) -> str:
        def program(latents: Latents, data: tuple[Array, ...]) -> Any:
            energy = potential_energy(function, data, {}, latents)
            return energy, _parameters(model, data[0] if data else x, latents)

        return hashlib.sha256(jax.jit(program).lower(latents, data).as_text().encode()).hexdigest()

    try:
        return digest(model, (x, y)), model, (x, y)
    except jax.errors.JAXTypeError:
        return digest(partial(model, x, y), ()), partial(model, x, y), ()


def observed(model: Model, x: Array, y: Array) -> Array:
    """y in the type that the model's distribution takes, if it is among that distribution's outcomes."""
    latents = _some_latents(model, x)
    _parameters(model, x, latents)  # refuses a site of the wrong shape
    support = _outcome(_trace(model, x, latents)).support
    if not (possible := np.asarray(support(y))).all():
        index = int(np.argmin(possible))
        raise ValueError(f'y[{index}] is {y[index]:g}, which the distribution at the site "y" cannot give')
    y = y.astype(int) if support.is_discrete else y
    if not _trace(model, x, latents, y=y)["y"]["is_observed"]:
        raise ValueError('the model must observe y: write numpyro.sample("y", distribution, obs=y)')
    return y


def check_rows_are_independent(model: Model, first: Array, second: Array) -> None:
    """Otherwise draws that were fitted at some inputs would mean something else at others, without any error."""
    both = np.concatenate([first, second])
    latents, own = _some_latents(model, both), _some_latents(model, first)
    for name, value in latents.items():
        if name not in own or value.shape != own[name].shape:
            raise ValueError(
                f"the site {name!r} grows with the number of inputs, so its draws say nothing about new inputs"
            )
    together = np.asarray(_parameters(model, both, latents))
    apart = np.concatenate([_parameters(model, rows, latents) for rows in (first, second)], axis=1)
    tolerance = np.finfo(together.dtype).eps ** 0.5 * np.abs(together).max(axis=1, keepdims=True)
    if not np.allclose(apart, together, rtol=0, atol=np.nan_to_num(tolerance), equal_nan=True):
        raise ValueError(
            "the model's distribution at one input depends on the other inputs. If it standardises x, use a fixed "
            "mean and deviation"
        )


def prior_outputs(model: Model, x: Array, size: int, seed: int) -> Outputs:
    keys = jax.random.split(jax.random.PRNGKey(seed), size)
    try:
        return _outputs(model, x, jax.vmap(partial(_parameters, model, x, {}), out_axes=1)(keys))
    except NotImplementedError:
        raise ValueError(
            "NumPyro cannot draw from this prior, perhaps as it is improper: update it first"
        ) from None


def posterior_outputs(model: Model, x: Array, latents: Latents) -> Outputs:
    return _outputs(
        model, x, jax.vmap(jax.vmap(partial(_parameters, model, x), out_axes=1), out_axes=1)(latents)
    )


def _outputs(model: Model, x: Array, parameters: Any) -> Outputs:
    return Outputs(type(_outcome(_trace(model, x, _some_latents(model, x)))).__name__, np.asarray(parameters))


def _trace(model: Model, x: Any, latents: Latents, key: Any = 0, y: Array | None = None) -> dict[str, Any]:
    """The model's sites at x. Latent ones that are not given are drawn from the prior."""

    def value(site: dict[str, Any]) -> Any:
        if site["type"] == "sample" and site["name"] == "y":
            return jnp.zeros(site["fn"].shape(), int)  # only its distribution is wanted
        if site["type"] == "sample" and site["name"] in latents:
            return distributions.biject_to(site["fn"].support)(latents[site["name"]])
        return None

    return handlers.trace(handlers.substitute(handlers.seed(model, key), substitute_fn=value)).get_trace(x, y)


def _some_latents(model: Model, x: Array) -> Latents:
    """Ordinary values with which to look at the model. A vague prior's own draws could be extreme."""
    latents: Latents = {}
    generator = np.random.default_rng(0)

    def value(site: dict[str, Any]) -> Any:
        if site["type"] != "sample" or site["is_observed"] or site["name"] == "y":
            return None
        if site["fn"].support.is_discrete:
            raise ValueError(
                f"NUTS cannot sample the discrete site {site['name']!r}: sum it out in the model"
            )
        transform = distributions.biject_to(site["fn"].support)
        shape = transform.inverse_shape(site["fn"].shape(site["kwargs"].get("sample_shape", ())))
        latents[site["name"]] = jnp.asarray(generator.uniform(-1, 1, shape))
        return transform(latents[site["name"]])

    _trace(handlers.substitute(model, substitute_fn=value), x, {})
    if not latents:
        raise ValueError('the model has no latent site besides "y", so there is nothing to sample')
    return latents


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


def _parameters(model: Model, x: Any, latents: Latents, key: Any = 0) -> Any:
    """Those of y's distribution: (parameter, input), and a last axis for a vector of logits."""
    sites = _trace(model, x, latents, key)
    outcome, shape = _outcome(sites), sites["y"]["fn"].shape()
    if shape not in ((), (1,), (len(x),)):
        raise ValueError(f'the site "y" must have shape ({len(x)},), an outcome for each input, not {shape}')
    values = [getattr(outcome, name) for name in FAMILIES[type(outcome).__name__][0]]
    classes = jnp.shape(values[0])[len(outcome.batch_shape) :]
    return jnp.stack([jnp.broadcast_to(value, (len(x), *classes)) for value in values], dtype=float)
