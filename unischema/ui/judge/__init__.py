"""The Judge page, and the judging widgets that other pages embed."""

from unischema.ui.judge.buttons import judge_buttons

__all__ = ["judge_buttons"]
