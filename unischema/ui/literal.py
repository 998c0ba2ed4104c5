"""Users' text, shown as it is. `st.text`, table cells and select boxes need none of this."""

import re

_PLAIN = re.compile(r"""(?i)(?!.*www\.)[("']*[^\W_]+(?:[-',][^\W_]+|\.\d+)*%?[)"']*[.,;:?]?""")
_LIST_ITEM = re.compile(r"\d+[.)]")


def markdown(text: object) -> str:
    """For anything that reads Markdown: captions, headings, labels, help, alerts and toasts.

    Backslashes do not stop links or arrows, so the text goes in a code span that it cannot close.

    >>> markdown("a_b `c`")
    '`` a_b `c` ``'
    """
    line = " ".join(str(text).splitlines())
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if line.strip() else ""


def sentence(text: str) -> str:
    """A message that may hold users' text, as prose: only words that could be markup become code.

    >>> sentence("Cannot open *a*.tsv: no such file.")
    'Cannot open ` *a*.tsv: ` no such file.'
    """
    words = [word if _PLAIN.fullmatch(word) else markdown(word) for word in text.split()]
    if words and _LIST_ITEM.fullmatch(words[0]):
        words[0] = markdown(words[0])
    return " ".join(words)
