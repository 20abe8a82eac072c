"""Imports every library that a page may need, once, while other visitors wait for `oracle.ui`.

Each visitor has a thread, and Python locks each module apart. Two threads that enter a package by different
modules can deadlock, or meet a module that is half made. So a page imports `oracle.ui` before all else.
"""

import gc
from importlib import import_module

import streamlit as st
from threadpoolctl import threadpool_limits

from oracle.ui import component

_LAZY = (
    *("openpyxl", "oracle.checks.suite", "scipy.stats", "sklearn.neural_network"),
    *("sklearn.datasets.data", "sklearn.datasets.descr"),  # which hold the diabetes inputs
    *("sympy.codegen", "sympy.physics.units"),  # which lambdify and simplify import on first use
)

if st.context.url:  # a browser will ask for Vega, which is built meanwhile
    component.vega()
for _module in _LAZY:
    import_module(_module)
_experiments = import_module("oracle.experiments")
for _name in _experiments.NAMES:
    _experiments.find(_name)
threadpool_limits(1)  # matrices here are small, and BLAS threads that wait for a busy core slow them
gc.freeze()  # Streamlit collects garbage after every run, and need not look through these again
