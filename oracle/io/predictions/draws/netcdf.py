"""Draws from ArviZ's .nc files, whose dimensions have names and coordinates."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from oracle.io.predictions.draws.variables import Sample, Variable
from oracle.io.predictions.names import spelling
from oracle.io.predictions.roles import ARRAYS, StatedRoles, ask_about_weights, weights_in
from oracle.io.predictions.source import File
from oracle.messages import quoted

_MEMBERS = ("chain", "draw")


@contextmanager
def _posterior(file: File) -> Iterator[Any]:
    """The group of that name as an xarray Dataset, or the file's root if it has none."""
    try:
        xr, h5py, _ = map(import_module, ("xarray", "h5py", "h5netcdf"))
    except ImportError:
        raise ValueError(
            "Reading .nc files needs the extra: pip install 'uncertainty-oracle[netcdf]'."
        ) from None

    def is_unsafe(name: str, link: object) -> bool | None:
        """Values may lie in other files, which are not the user's to give, or unpack to any size."""
        if not isinstance(link, h5py.HardLink):
            return True
        if isinstance(found := root[name], h5py.Dataset):
            is_loaded = found.is_scale  # xarray reads the coordinates at once
            return (
                found.is_virtual
                or bool(found.external)
                or (is_loaded and found.nbytes > file.largest)
                or None
            )
        return None

    with file.open() as stream:
        try:
            with h5py.File(stream) as root:
                if root.visititems_links(is_unsafe):
                    raise ValueError("it refers to other files, or its coordinates are over the limit")
                group = "posterior" if "posterior" in root else None
            dataset = xr.open_dataset(stream, engine="h5netcdf", group=group, decode_times=False)
        except (OSError, ValueError, KeyError, RuntimeError) as error:
            raise ValueError(
                f"{quoted(file.name)} cannot be read as netCDF-4: {quoted(error, 100)}"
            ) from None
        with dataset:
            if "draw" not in dataset.dims:
                raise ValueError(f"{quoted(file.name)} has no group posterior with a dimension draw.")
            yield dataset if "chain" in dataset.dims else dataset.assign_coords(chain=[0])


class NetcdfReader:
    def __init__(self, files: Sequence[File], stated: StatedRoles) -> None:
        if len(files) > 1:
            raise ValueError("A .nc file holds all its chains. Give one file.")
        self._file = files[0]
        with _posterior(self._file) as dataset:
            self.shapes: dict[str, tuple[int, ...]] = {
                str(name): tuple(size for dim, size in each.sizes.items() if dim not in _MEMBERS)
                for name, each in dataset.data_vars.items()
            }
        self._roles = stated.assign(list(self.shapes), ARRAYS)

    def read(self, names: Sequence[str]) -> Sample:
        ask_about_weights(
            self._roles, [name for name in self._roles.free if name not in names and not self.shapes[name]]
        )
        weights, variables = self._roles.of("weight", "log_weight"), {}
        with _posterior(self._file) as dataset:
            if sum(dataset[name].size for name in (*names, *weights)) * 8 > self._file.largest:
                raise ValueError(f"These variables are over the limit of {self._file.largest / 1e6:,.0f} MB.")
            size = dataset.sizes["chain"], dataset.sizes["draw"]
            orders: dict[frozenset[str], list[str]] = {}
            for name in (*names, *weights):
                array = dataset[name]
                own = [dim for dim in array.dims if dim not in _MEMBERS]
                dims = orders.setdefault(frozenset(own), own)  # the same dimensions, in one order
                array = array.expand_dims([dim for dim in _MEMBERS if dim not in array.dims])
                try:
                    values = np.asarray(array.transpose(*_MEMBERS, *dims), float)
                except (OSError, ValueError, TypeError) as error:
                    raise ValueError(
                        f"{quoted(name)} cannot be read as numbers: {quoted(error, 100)}"
                    ) from None
                axes = [[spelling(str(each)) for each in array[dim].values.tolist()] for dim in dims]
                numbers = [list(map(str, range(len(axis)))) for axis in axes]
                variables[name] = Variable(values, axes, numbers=numbers)
        shares = None
        if weights:
            if variables[weights[0]].shape:
                raise ValueError(f"{quoted(weights[0])} must hold one weight for each draw.")
            shares = weights_in(self._roles, np.broadcast_to(variables[weights[0]].values, size)[..., None])
        return Sample({name: variables[name] for name in names}, size, shares)
