"""Which model, and how good is it?"""

import streamlit as st

from unischema.ui import session

st.title("Train")
st.text(session.need_run()[0].name)
