"""The Judge page, and the judging widgets that other pages embed."""

from unischema.ui.judge.buttons import judge_buttons, judged_precision_line

__all__ = ["judge_buttons", "judged_precision_line"]
