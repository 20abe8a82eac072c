import csv
import io

import pandas as pd

from oracle.io.download import to_csv


def test_formulas_become_text_and_numbers_stay():
    frame = pd.DataFrame(
        {
            "=name": ["=1+1", "@a", "-2+3", "a;=b", "well-known"],
            "number": [-1.5, -1e-20, float("-inf"), 0.1 + 0.2, 2],
            "mixed": pd.Categorical(["-1.5", " +x", "-3e-4", "a\r=b", None]),
        }
    )
    before = frame.copy()
    assert list(zip(*csv.reader(io.StringIO(to_csv(frame))), strict=True)) == [
        ("'=name", "'=1+1", "'@a", "'-2+3", "a;'=b", "well-known"),
        ("number", "-1.5", "-1e-20", "-inf", "0.30000000000000004", "2.0"),
        ("mixed", "-1.5", "' +x", "-3e-4", "a\n'=b", ""),
    ]
    assert frame.equals(before)
