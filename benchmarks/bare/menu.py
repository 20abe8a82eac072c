"""What Streamlit itself takes when a menu puts three other charts of four layers on a page."""

import numpy as np
import pandas as pd
import streamlit as st

st.title("A menu")
x = np.linspace(0, 1, 200)
preset = st.selectbox("Preset", range(1, 9))
encoding = {
    "x": {"field": "x", "type": "quantitative"},
    "y": {"field": "y", "type": "quantitative", "title": f"Wave {preset}"},
}
layers = [{"mark": mark, "encoding": encoding} for mark in ("area", "line", "point", "tick")]
for frequency in (1, 2, 3):
    st.vega_lite_chart(pd.DataFrame({"x": x, "y": np.sin(preset * frequency * x)}), {"layer": layers})
