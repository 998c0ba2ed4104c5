"""What is in the data?"""

import streamlit as st

from unischema.ui import session

st.title("Facts")
st.dataframe(session.need_facts().to_frame(slice(100)), hide_index=True)
