"""One relation, pair or entity: its nearest neighbours, beside a map."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from unischema.analysis import maps
from unischema.analysis.neighbours import nearest, showcase
from unischema.analysis.spaces import Space, What, space_of
from unischema.charts import style
from unischema.charts.latent_map import NEIGHBOURS, map_figure
from unischema.model.model import Model
from unischema.ui import query, session, theme, widgets
from unischema.ui.pickers import pick_entity, pick_pair, pick_relation, set_picked
from unischema.ui.tables import clickable, share_column
from unischema.wording import count

_MAP_HEIGHT = 420
_PICKERS = {
    "relation": pick_relation,
    "pair": pick_pair,
    "entity": pick_entity,
}
_PLURALS: dict[What, str] = {"relation": "relations", "pair": "pairs", "entity": "entities"}


def show(model: Model) -> None:
    left, right = st.columns([1, 3])
    with left:
        what = widgets.choice("Neighbours of", list(_PLURALS), "what", labelled=True)
    with st.spinner("Reading the vectors"):
        space = space_of(model, what)
    with right:
        item = _PICKERS[what](model.facts, key=what, default=showcase(space)) or 0

    def choose(chosen: int) -> None:
        set_picked(what, query.joined(*space.names(np.array([chosen])).iloc[0]))

    left, right = st.columns([5, 7], gap="medium")
    with left:
        place = st.container()
        least = _options(model, space)
        with place, st.spinner("Finding neighbours"):
            ids, similarity = nearest(space, item, NEIGHBOURS, least)
            _table(space, ids, similarity, choose)
    with right:
        _map(space, item, ids, least, choose)


def _table(
    space: Space, ids: np.ndarray, similarity: np.ndarray, choose: Callable[[int], None]
) -> None:
    columns = {"name": space.labels(ids), "similarity": similarity, "support": space.support[ids]}
    frame = pd.DataFrame(columns)
    if space.what == "relation":
        kinds = np.where(space.facts.is_kb[ids], "KB", "text")
        frame["kind"], exact = kinds, space.names(ids)["relation"]
        if exact.tolist() != frame["name"].tolist():
            frame["exact"] = exact
    clickable(
        frame,
        lambda row: choose(ids[row]),
        key=f"_neighbours {hash(ids.tobytes())}",
        in_view=13,
        column_config={
            "name": st.column_config.TextColumn(f"Nearest {_PLURALS[space.what]}", width=170),
            "similarity": share_column("Similarity", "The cosine of their vectors.", style.ACCENT),
            "support": st.column_config.NumberColumn("Facts", format="%,d", width=60),
            "kind": "Kind",
            "exact": "Exact name",
        },
    )


def _options(model: Model, space: Space) -> int | None:
    """The least support that the user asks for, if any."""
    with st.expander("Rare neighbours and export"):
        least = st.number_input(
            "List only neighbours with at least this many facts",
            min_value=1,
            value=None,
            placeholder=f"{space.enough_support}, since rarer vectors are mostly noise",
            key="support",
            bind="query-params",
        )
        st.download_button(
            "Vectors for the Embedding Projector",
            partial(maps.projector_files, model, space.what),
            f"{_PLURALS[space.what]}-projector.zip",
            "application/zip",
            on_click="ignore",
            icon=":material/download:",
        )
        st.caption(f"{_sample(space, maps.MOST_EXPORTED).capitalize()}, with their labels.")
    return least


def _map(
    space: Space, item: int, near: np.ndarray, least: int | None, choose: Callable[[int], None]
) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        method = widgets.choice("Map", ["Nearby", "Overview", "t-SNE"], "map")
        colour = widgets.choice("Colour", ["by kind", "by relation"], "colour")
    drawn = None
    if method == "Nearby":
        drawn = maps.local_map(space, item, least)
        about = f"PCA of the selection and its {len(drawn.ids) - 1} nearest"
    elif method == "t-SNE":
        drawn = session.background(("t-SNE", space.what), "t-SNE", partial(maps.tsne_map, space))
        about = f"t-SNE of {_sample(space, maps.MOST_POINTS)}"
    if drawn is None:
        drawn, about = maps.pca_map(space), f"PCA of {_sample(space, maps.MOST_POINTS)}"
    figure = map_figure(space, drawn, np.r_[item, near], by_relation=colour == "by relation")
    key = f"_map {space.what} {method} {item}"

    def on_click() -> None:
        for point in st.session_state[key]["selection"]["points"][:1]:
            choose(int(point["customdata"][0]))

    theme.show(
        figure,
        key=key,
        height=_MAP_HEIGHT,
        grow=True,
        zoom=True,
        on_select=on_click,
        selection_mode="points",
    )
    st.caption(f"{about}. Click a point or a row to move there.")


def _sample(space: Space, most: int) -> str:
    everything = count(len(space), space.what, _PLURALS[space.what])
    return (
        f"the {most:,} best supported of {everything}"
        if len(space) > most
        else "all " * (len(space) > 1) + everything
    )
