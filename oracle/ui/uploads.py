"""A visitor's own table, from a file or pasted. It is read once, and kept for that visitor alone."""

import streamlit as st

from oracle.io.tables import LARGEST_FILE, LIMITS, Table, read_pasted, read_table
from oracle.ui import state, words


def own_table(key: str) -> Table | None:
    """The controls for giving a table, and the table once there is one that can be read."""
    file = st.file_uploader(
        "A CSV or xlsx file",
        type=["csv", "tsv", "txt", "xlsx"],
        key=f"{key}/upload",
        max_upload_size=LARGEST_FILE // 10**6,
        help=LIMITS,
    )
    text = (
        ""
        if file
        else st.text_area("Or paste numbers", key=f"{key}/pasted", height=90, persist_state="session")
    )
    source = file.file_id if file else text.strip()
    if not source:
        return None
    tables = state.kept("tables")
    if tables.get(key, (None,))[0] != source:
        try:
            tables[key] = source, read_table(file.getvalue(), file.name) if file else read_pasted(text)
        except ValueError as error:
            tables[key] = source, str(error)
    table = tables[key][1]
    if isinstance(table, str):
        words.error(table)
        return None
    return table
