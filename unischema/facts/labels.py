"""Readable labels for relations that are named by dependency paths or Freebase ids."""

import re
from collections import defaultdict

import pandas as pd

from unischema.facts.table import Facts

_PATH = re.compile(r"path#[^|]*\|(.+)\|[^|]*?(:INV)?")
_STEP = re.compile(r"(<-|->)([\w:]+)\1")
_FREEBASE = "REL$/"

_PLACE = {
    **{"nsubj": -4, "nsubjpass": -4, "csubj": -4, "poss": -3, "amod": -2, "num": -2, "nn": -1},
    **{"iobj": 1, "dobj": 2, "attr": 2, "pobj": 2, "prt": 1, "advmod": 2, "appos": 4},
}
"""Where English puts a dependent: before its head if negative. The rest go at 3."""

_ODDNESS = {"appos": 0, "dobj": 0, "pobj": 0, "nsubj": 1, "partmod": 1, "rcmod": 2, "nn": 3}
"""Of paths that read alike, the one with the most ordinary dependencies keeps the bare label."""

_PASSIVE_VERBS = {"base", "bear", "headquarter", "locate", "marry", "situate"}
_PARTICIPLES = dict(
    pair.split(":")
    for pair in re.findall(
        r"\S+",
        """be:been bear:born beat:beaten begin:begun bring:brought build:built buy:bought cast:cast
        catch:caught choose:chosen come:come cut:cut do:done draw:drawn drive:driven find:found
        fight:fought fly:flown get:got give:given go:gone grow:grown have:had hit:hit hold:held
        keep:kept know:known lead:led leave:left lose:lost make:made meet:met pay:paid put:put
        read:read run:run say:said see:seen sell:sold send:sent set:set shoot:shot show:shown
        sing:sung speak:spoken spend:spent spin:spun stand:stood take:taken teach:taught tell:told
        think:thought throw:thrown win:won write:written control:controlled stop:stopped""",
    )
)

Dependent = tuple[str, str]
"""A dependency's name, and the words of the phrase that hangs from it."""


def label(name: str) -> str:
    """How a relation is shown to people. Most names are their own label.

    >>> label("path#appos|->appos->professor->prep->at->pobj->|pobj")
    'X professor at Y'
    >>> label("path#nsubjpass|<-nsubjpass<-bear->prep->in->pobj->|pobj:INV")
    'Y born in X'
    >>> label("REL$/people/person/place_of_birth")
    'person/place of birth'
    """
    if name.startswith(_FREEBASE):
        return "/".join(name.split("/")[1:][-2:]).replace("_", " ") or name
    path = _PATH.fullmatch(name)
    return (path and _read_path(path[1], inverse=bool(path[2]))) or name


def labels(names: pd.Index) -> pd.Index:
    """A different label for each of these distinct names, whatever their order.

    Of the names that share a label, the plainest keeps it and the others get a note.
    """
    exact = names.tolist()
    shown = [label(name) for name in exact]
    sharing = defaultdict(list)
    for position, text in enumerate(shown):
        sharing[text].append(position)
    taken = set(sharing)
    for text in sorted(text for text, positions in sharing.items() if len(positions) > 1):
        group = sorted(sharing[text], key=lambda position: _plainness(exact[position], text))
        for rank, position in enumerate(group[1:], start=2):
            noted = f"{text} ({_note(exact[position])})"
            while noted in taken:
                noted, rank = f"{text} ({_note(exact[position])} {rank})", rank + len(group)
            taken.add(noted)
            shown[position] = noted
    return pd.Index(shown, dtype="str")


def with_exact_relations(frame: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """People who type judgments name relations by the labels that they see."""
    names = frame["relation"]
    if (facts.find_relations(names) >= 0).all():
        return frame
    exact = pd.Series(facts.relations, labels(facts.relations))
    return frame.assign(relation=names.map(exact).fillna(names).astype("str"))


def mirrored(names: pd.Index) -> pd.Index:
    """The pattern that each one's sentence gives to the reversed pair.

    >>> mirrored(pd.Index(["X hired Y", "path#a|->b->|c:INV", "path#a|->b->|c"])).tolist()
    ['Y hired X', 'path#a|->b->|c', 'path#a|->b->|c:INV']
    """
    swapped = names.str.replace(r"\bX\b", "\t", regex=True).str.replace(r"\bY\b", "X", regex=True)
    inverse = names.str.removesuffix(":INV").where(names.str.endswith(":INV"), names + ":INV")
    return inverse.where(names.str.startswith("path#"), swapped.str.replace("\t", "Y"))


def _plainness(name: str, text: str) -> tuple[bool, bool, int, str]:
    oddness = sum(_ODDNESS.get(link, 4) for _, link in _STEP.findall(name))
    return name != text, name.endswith(":INV"), oddness, name


def _note(name: str) -> str:
    """What tells a name from others that read alike: a domain, or the first dependency."""
    if name.startswith(_FREEBASE):
        return name.split("/")[1]
    return name.removeprefix("path#").partition("|")[0] + ", inverse" * name.endswith(":INV")


def _read_path(path: str, inverse: bool) -> str | None:
    """The words of a path, which climbs from X to a head and descends to Y, in English order."""
    parts = _STEP.split(path)
    words, arrows, links = parts[::3], parts[1::3], parts[2::3]
    top = arrows.count("<-")
    if not links or words[0] or words[-1] or "->" in arrows[:top]:
        return None
    words[0], words[-1] = "YX" if inverse else "XY"
    branches = [(words[:top], links[:top]), (words[:top:-1], links[top:][::-1])]
    dependents = []
    for branch_words, branch_links in branches:
        below: list[Dependent] = []
        for word, link in zip(branch_words, branch_links, strict=True):
            below = [(link, _phrase(word, link, below))]
        dependents += below
    return _phrase(words[top], "", dependents)


def _phrase(word: str, link: str, dependents: list[Dependent]) -> str:
    """`word`, which hangs from its own head by `link`, among its dependents."""
    before, after = [], []
    for name, text in sorted(dependents, key=lambda dependent: _PLACE.get(dependent[0], 3)):
        if name == "poss":
            before.append(f"{text}'s")
        elif _PLACE.get(name, 3) < 0 and not (name == "nsubj" and before):
            before.append(text)
        else:
            after.append(text)
    form = _inflect(word, link, dependents)
    phrase = " ".join([*before, form, *after])
    if link == "rcmod" and (form == word or word == "be"):
        return f"that {phrase}"
    # Without a comma, "X Y's president" would run the two names together.
    if word in ("X", "Y") and after and after[0][0] in "XY":
        return " ".join([*before, f"{form},", *after])
    return phrase


def _inflect(word: str, link: str, dependents: list[Dependent]) -> str:
    """Paths hold lemmas. Restore the forms without which a label would mislead."""
    names = {name for name, _ in dependents}
    if word == "be":
        return "is"
    if link == "partmod" and "dobj" in names:
        return word.removesuffix("e") + "ing"
    by_someone = any(name == "prep" and text.startswith("by ") for name, text in dependents)
    passive = link == "rcmod" and "dobj" not in names and (by_someone or word in _PASSIVE_VERBS)
    return _participle(word) if passive or link == "partmod" or "nsubjpass" in names else word


def _participle(verb: str) -> str:
    if verb in _PARTICIPLES or verb.endswith(("ed", "ing")):
        return _PARTICIPLES.get(verb, verb)
    return re.sub(r"(?<=[^aeiou])y$", "i", verb).removesuffix("e") + "ed"
