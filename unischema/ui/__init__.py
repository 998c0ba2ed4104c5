"""The parts that the Streamlit pages share."""
