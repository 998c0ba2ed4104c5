"""The components that a model can be made of.

Pages and `--help` are built from this list, so it imports nothing heavy. A new component is one
file in `components/` and one entry here.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from unischema.model.part import Part


@dataclass(frozen=True)
class Component:
    letter: str
    name: str
    sentence: str
    formula: str
    """Its share of θ(r, t), in LaTeX."""
    family: Literal["paper", "generalizing", "graph", "relatives"]
    module: str
    classes: tuple[str, ...]
    needs: tuple[str, ...] = ()
    """What the facts must have for it to learn anything: `text`, `kb` or `binary` facts."""

    def parts(self) -> "list[type[Part]]":
        module = import_module(f"unischema.model.components.{self.module}")
        return [getattr(module, name) for name in self.classes]


# fmt: off
_COMPONENTS = [
    Component(
        "N", "Neighbourhood",
        "Each relation already observed for the pair votes for or against this one.",
        r"\sum_{r' \in O(t),\, r' \ne r} w_{r,r'}",
        "paper", "neighbourhood", ("Neighbourhood",)),
    Component(
        "F", "Latent features",
        "Relations that occur with the same pairs get similar vectors.",
        r"\mathbf a_r \cdot \mathbf v_t",
        "paper", "latent", ("Latent", "SolvedLatent")),
    Component(
        "E", "Entities",
        "Each slot of a relation learns which entities it takes.",
        r"\sum_i \mathbf d_{r,i} \cdot \mathbf e_{t_i}",
        "paper", "entities", ("Entities",)),
    Component(
        "P", "Pooled relations",
        "A pair is the sum of what was observed for it, so a new pair needs no training.",
        r"\mathbf a_r \cdot \tfrac{1}{\sqrt n} \sum_{r' \in O(t),\, r' \ne r} \mathbf u_{r'}",
        "generalizing", "pooled", ("PooledRelations",)),
    Component(
        "W", "Pattern words",
        "A rare or new pattern borrows from others with the same words.",
        r"\mathbf a_r \cdot \sum_{w \in \mathrm{words}(t)} x_w \mathbf u_w",
        "generalizing", "words", ("PatternWords",), ("text",)),
    Component(
        "S", "Spelling of names",
        "A name, its words and its shape tell what kind of thing it names.",
        r"\sum_i \mathbf d_{r,i} \cdot \sum_{w \in \mathrm{name}(t_i)} x_w \mathbf u_w",
        "generalizing", "spelling", ("Spelling",)),
    Component(
        "K", "Known elsewhere",
        "What each entity does in its other pairs tells what it may do in this one.",
        r"\sum_i \mathbf d_{r,i} \cdot \sum_{f \in \mathrm{roles}(t_i)} x_f \mathbf u_f",
        "generalizing", "elsewhere", ("Elsewhere",), ("binary",)),
    Component(
        "R", "Reversed pair",
        "What is observed for (Y, X) tells about (X, Y).",
        r"\mathbf a_r \cdot \tfrac{1}{\sqrt n} \sum_{r' \in O(\bar t)} \mathbf u_{r'}",
        "generalizing", "reverse", ("Reversed",), ("binary",)),
    Component(
        "M", "Meaning",
        "A pretrained language model groups names and patterns by what they mean.",
        r"\mathbf a_r \cdot \sum_{g \in \mathrm{groups}(t)} x_g \mathbf u_g",
        "generalizing", "meaning", ("NameMeaning", "PatternMeaning")),
    Component(
        "D", "DistMult",
        "A relation weighs each dimension that its two entities share; it is always symmetric.",
        r"\sum_k w_{r,k}\, e_{s,k}\, e_{o,k}",
        "graph", "bilinear", ("DistMult",), ("binary",)),
    Component(
        "C", "ComplEx",
        "DistMult with complex numbers, which lets a relation run one way.",
        r"\mathrm{Re} \sum_k w_{r,k}\, e_{s,k}\, \bar e_{o,k}",
        "graph", "bilinear", ("ComplEx",), ("binary",)),
    Component(
        "B", "RESCAL",
        "A relation is a full matrix between its two entities' vectors.",
        r"\mathbf e_s^\top W_r\, \mathbf e_o",
        "graph", "bilinear", ("Rescal",), ("binary",)),
    Component(
        "Q", "Factorization machine",
        "Every two features of a fact interact through their vectors.",
        r"b + \sum_i w_i x_i + \sum_{i<j} (\mathbf v_i \cdot \mathbf v_j)\, x_i x_j",
        "relatives", "machine", ("Machine",)),
    Component(
        "L", "Distant supervision",
        "One logistic regression per KB relation, from the pair's patterns alone.",
        r"b_r + \sum_{p \in \mathrm{patterns}(t)} w_{r,p}",
        "relatives", "distant", ("Distant",), ("text", "kb")),
]
# fmt: on

COMPONENTS = {component.letter: component for component in _COMPONENTS}


def letter_of(part: "Part") -> str:
    """The component that a trained part belongs to."""
    return next(c.letter for c in _COMPONENTS if type(part).__name__ in c.classes)


def part_class(name: str) -> "type[Part]":
    """The class behind a name in a model file. Only registered names resolve."""
    (component,) = (c for c in _COMPONENTS if name in c.classes)
    return component.parts()[component.classes.index(name)]
