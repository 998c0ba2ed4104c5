"""The Learn page. Python trains and keeps the URL; the browser plays the frames."""
