"""The explorer. Start it with `unischema`, or with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from unischema.ui.lifespan import lifespan
from unischema.ui.middleware import HostMiddleware
from unischema.ui.serving import ROUTER

app = st.App(ROUTER, middleware=[Middleware(HostMiddleware)], lifespan=lifespan)
