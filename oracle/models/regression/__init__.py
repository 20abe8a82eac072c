"""Models of y given an input x. At each input, each is one of the conjugate families."""

from oracle.models.regression.gaussian_process import GaussianProcess
from oracle.models.regression.linear import LinearRegression

__all__ = ["GaussianProcess", "LinearRegression"]
