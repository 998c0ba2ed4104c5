"""The selections that a page keeps in its address."""

import streamlit as st


def put(**changes: str | None) -> None:
    """Set or, with None, remove parameters, as one step in the browser's history."""
    st.query_params.update({name: value or [] for name, value in changes.items()})


def joined(*names: str) -> str:
    """What the address holds for a pair's or a fact's names."""
    return "\t".join(name for name in names if name)


def opened_fact(key: str = "fact") -> tuple[str, ...] | None:
    names = st.query_params.get(key, "").split("\t")
    return (*names, *[""] * (3 - len(names))) if len(names) > 1 else None


def close_fact(key: str = "fact") -> None:
    st.query_params.pop(key, None)
