"""The peer for redrawing and for a cold start: a slider and a chart."""

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

st.title("One chart")
x = np.linspace(0, 1, 200)
table = pd.DataFrame({"x": x, "y": np.sin(st.slider("Frequency", 1, 100, 10) * x)})
st.altair_chart(alt.Chart(table).mark_line().encode(x="x", y="y"))
