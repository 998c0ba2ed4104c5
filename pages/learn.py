"""How does universal schema work?"""

import streamlit as st

from unischema.errors import UnischemaError
from unischema.ui import session
from unischema.ui.learn.steps import STEPS


@st.fragment
def lesson() -> None:
    picture = st.container(gap=None)
    with st.spinner("Training. The first visit also compiles the training code.", show_time=True):
        from unischema.ui.learn import address, frontend, scenes  # numba is slow to import

        here = address.read_address(st.query_params)
        scene, problem = None, ""
        if here.ignored:
            problem = f"The link has no usable {', '.join(here.ignored)}, so the default is shown."
        try:
            scene = scenes.scene_for(here)
        except UnischemaError as error:
            problem = str(error)
    with picture:
        frontend.show(here, scene, problem)
        step = STEPS[here.values["step"]]
        with st.container(horizontal_alignment="right"):
            session.link(step.page, step.link, **(step.link_query or {}))


lesson()
