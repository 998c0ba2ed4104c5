"""The default patterns: the words between two mentions."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from unischema.facts.extraction.tokens import Tokens

NAME, NUMBER, GAP = "NAME", "NUM", "…"
"""Stand for another mention, for a number, and for the middle of a long stretch of words."""
HEAD, TAIL = 3, 3
"""How many words are kept of the start and of the end of a long stretch."""

_DROPPED = pa.array(["a", "an", "the", '"'])


def words_between(
    tokens: Tokens, mentions: np.ndarray, left: np.ndarray, right: np.ndarray, plain: Sequence[str]
) -> pa.Array:
    """The normalized words between `mentions[left]` and `mentions[right]`, each after a space.

    Other mentions become `NAME`, but for those that are one of the words in `plain`.
    """
    if not len(left):
        return pa.array([], pa.string())
    words, positions = _normalized(tokens, mentions, plain)
    start, end = positions[left] + 1, positions[right]
    is_comma = pc.equal(words, ",").to_numpy(zero_copy_only=False)
    # "X, professor at Y" is "X professor at Y", but "X, Y" is not "X Y".
    start += is_comma[start] & (end - start > 1)
    is_long = end - start > HEAD + TAIL + 1
    lengths = np.where(is_long, HEAD + TAIL + 1, end - start)
    offsets = np.r_[0, np.cumsum(lengths)]
    step = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
    chosen = step + np.where(step < HEAD, *np.repeat([start, end - lengths], lengths, axis=1))
    chosen[offsets[:-1][is_long] + HEAD] = len(words)
    spaced = pc.binary_join_element_wise("", pa.concat_arrays([words, pa.array([GAP])]), " ")
    return pc.binary_join(pa.ListArray.from_arrays(offsets, spaced.take(chosen)), "")


def both_ways(between: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The patterns of the pair in the order of the text, and of the reversed pair."""
    return (
        pc.binary_join_element_wise("X", between, " Y", ""),
        pc.binary_join_element_wise("Y", between, " X", ""),
    )


def _normalized(
    tokens: Tokens, mentions: np.ndarray, plain: Sequence[str]
) -> tuple[pa.Array, np.ndarray]:
    """The words that patterns keep, with one for each mention, and where the mentions are."""
    encoded = pc.split_pattern(pa.array([tokens.folded[1:-1]]), " ").flatten().dictionary_encode()
    vocabulary, ids = encoded.dictionary, encoded.indices.to_numpy().copy()
    is_number, is_dropped, is_point, is_apostrophe, is_s, is_plain = (
        found.to_numpy(zero_copy_only=False)[ids]
        for found in (
            pc.match_substring_regex(vocabulary, r"^\d+(st|nd|rd|th|s)?$"),
            pc.is_in(vocabulary, _DROPPED),
            pc.is_in(vocabulary, pa.array([".", ","])),
            pc.equal(vocabulary, "'"),
            pc.equal(vocabulary, "s"),
            pc.is_in(vocabulary, pa.array(plain, pa.string())),
        )
    )
    first, end = mentions[:, 0], mentions[:, 1]
    depth = np.zeros(len(ids) + 1, np.int8)
    depth[first] += 1
    depth[end] -= 1
    is_named = np.cumsum(depth[:-1]) > 0
    is_number &= ~is_named
    # "1,200.5" is one number.
    touching = tokens.starts[1:] == tokens.ends[:-1]
    points = is_number[:-2] & is_point[1:-1] & is_number[2:] & touching[:-1] & touching[1:]
    kept = ~(is_dropped | is_named)
    kept[1:-1] &= ~points
    kept[2:] &= ~points
    possessives = np.flatnonzero(is_apostrophe[:-1] & is_s[1:] & touching)
    kept[possessives + 1] = False
    kept[first] = True
    names = first[~is_plain[first] | (end - first > 1)]
    for offset, where in enumerate((possessives, is_number, names)):
        ids[where] = len(vocabulary) + offset
    words = pa.concat_arrays([vocabulary, pa.array(["'s", NUMBER, NAME])]).take(ids[kept])
    return words, (np.cumsum(kept) - 1)[first]
