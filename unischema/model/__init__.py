"""Components, the trained model, its calibration and its file."""
