"""The peer for a rerun with nothing changed: three charts of four layers."""

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

st.title("Three charts")
x = np.linspace(0, 1, 200)
for frequency in (1, 2, 3):
    base = alt.Chart(pd.DataFrame({"x": x, "y": np.sin(frequency * x)})).encode(x="x", y="y")
    st.altair_chart(base.mark_area() + base.mark_line() + base.mark_point() + base.mark_tick())
