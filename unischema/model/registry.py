"""The components that a model can be made of.

Pages and `--help` are built from this list, so it imports nothing heavy. A new component is one
file in `components/` and one entry here.
"""

from dataclasses import KW_ONLY, dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from unischema.model.part import Part


@dataclass(frozen=True, eq=False)
class Component:
    letter: str
    name: str
    """One word, which `components=` takes as well as the letter."""
    title: str
    sentence: str
    formula: str
    """Its share of θ(r, t), in LaTeX."""
    _: KW_ONLY
    family: Literal["paper", "generalizing", "graph", "relatives"]
    colour: str
    trainer: str
    """The module of `training.optimizers` whose `fits` trains it."""
    module: str
    """Its file in `model.components`."""
    weights: dict[str, float]
    """The class of each of its parts, with that part's default weight in the sum."""
    needs: tuple[Literal["text", "kb", "binary"], ...] = ()
    """What the facts must have for it to learn anything."""
    needs_encoder: bool = False
    reads_attributes: bool = False
    scores_graph: bool = False
    """Whether it scores the pairs without text, in data that also has text."""
    optimizers: tuple[str, ...] = ()
    """The values of the setting `optimizer` that apply to it."""
    least_dim: int = 1

    def part_classes(self) -> list[Any]:
        module = import_module(f"unischema.model.components.{self.module}")
        return [getattr(module, name) for name in self.weights]


_SGD = ("bpr", "logistic")

# fmt: off
_COMPONENTS = [
    Component(
        "N", "neighbourhood", "Neighbourhood",
        "Each relation already observed for the pair votes for or against this one.",
        r"\sum_{r' \in O(t),\, r' \ne r} w_{r,r'}",
        family="paper", colour="#CC79A7", trainer="paper",
        module="neighbourhood", weights={"Neighbourhood": 0.5},
        optimizers=_SGD),
    Component(
        "F", "latent", "Latent features",
        "Relations that occur with the same pairs get similar vectors.",
        r"\mathbf a_r \cdot \mathbf v_t",
        family="paper", colour="#7A68D6", trainer="paper",
        module="latent", weights={"Latent": 0.5, "SolvedLatent": 3.0},
        optimizers=(*_SGD, "als", "bpr+als", "nmf")),
    Component(
        "E", "entities", "Entities",
        "Each slot of a relation learns which entities it takes.",
        r"\sum_i \mathbf d_{r,i} \cdot \mathbf e_{t_i}",
        family="paper", colour="#8FA31E", trainer="paper",
        module="entities", weights={"Entities": 0.5},
        optimizers=_SGD),
    Component(
        "P", "pooled", "Pooled relations",
        "A pair is the sum of what was observed for it, so a new pair needs no training.",
        r"\mathbf a_r \cdot \tfrac{1}{\sqrt n} \sum_{r' \in O(t),\, r' \ne r} \mathbf u_{r'}",
        family="generalizing", colour="#1FA8B8", trainer="softmax",
        module="pooled", weights={"PooledRelations": 0.06}),
    Component(
        "W", "words", "Pattern words",
        "A rare or new pattern borrows from others with the same words.",
        r"\mathbf a_r \cdot \sum_{w \in \mathrm{words}(t)} x_w \mathbf u_w",
        family="generalizing", colour="#C9A227", trainer="softmax",
        module="words", weights={"PatternWords": 0.12},
        needs=("text",)),
    Component(
        "S", "spelling", "Spelling of names",
        "A name, its words and its shape tell what kind of thing it names.",
        r"\sum_i \mathbf d_{r,i} \cdot \sum_{w \in \mathrm{name}(t_i)} x_w \mathbf u_w",
        family="generalizing", colour="#E0607E", trainer="softmax",
        module="spelling", weights={"Spelling": 0.15}),
    Component(
        "K", "elsewhere", "Known elsewhere",
        "What each entity does in its other pairs tells what it may do in this one.",
        r"\sum_i \mathbf d_{r,i} \cdot \sum_{f \in \mathrm{roles}(t_i)} x_f \mathbf u_f",
        family="generalizing", colour="#3C9A5F", trainer="softmax",
        module="elsewhere", weights={"Elsewhere": 0.15},
        needs=("binary",)),
    Component(
        "R", "reverse", "Reversed pair",
        "What is observed for (Y, X) tells about (X, Y).",
        r"\mathbf a_r \cdot \tfrac{1}{\sqrt n} \sum_{r' \in O(\bar t)} \mathbf u_{r'}",
        family="generalizing", colour="#A9744F", trainer="softmax",
        module="reverse", weights={"Reversed": 0.1},
        needs=("binary",), scores_graph=True),
    Component(
        "M", "meaning", "Meaning",
        "A pretrained language model groups names and patterns by what they mean.",
        r"\mathbf a_r \cdot \sum_{g \in \mathrm{groups}(t)} x_g \mathbf u_g",
        family="generalizing", colour="#6C8EAD", trainer="softmax",
        module="meaning", weights={"NameMeaning": 0.12, "PatternMeaning": 0.4},
        needs_encoder=True),
    Component(
        "D", "distmult", "DistMult",
        "A relation weighs each dimension that its two entities share; it is always symmetric.",
        r"\sum_k w_{r,k}\, e_{s,k}\, e_{o,k}",
        family="graph", colour="#E8845A", trainer="bilinear",
        module="bilinear", weights={"DistMult": 1.0},
        needs=("binary",), scores_graph=True),
    Component(
        "C", "complex", "ComplEx",
        "DistMult with complex numbers, which lets a relation run one way.",
        r"\mathrm{Re} \sum_k w_{r,k}\, e_{s,k}\, \bar e_{o,k}",
        family="graph", colour="#56A0E9", trainer="bilinear",
        module="bilinear", weights={"ComplEx": 1.0},
        needs=("binary",), scores_graph=True),
    Component(
        "B", "rescal", "RESCAL",
        "A relation is a full matrix between its two entities' vectors.",
        r"\mathbf e_s^\top W_r\, \mathbf e_o",
        family="graph", colour="#A855B5", trainer="bilinear",
        module="bilinear", weights={"Rescal": 1.0},
        needs=("binary",), scores_graph=True),
    Component(
        "Q", "machine", "Factorization machine",
        "Every two features of a fact interact through their vectors.",
        r"b + \sum_i w_i x_i + \sum_{i<j} (\mathbf v_i \cdot \mathbf v_j)\, x_i x_j",
        family="relatives", colour="#5FB49C", trainer="softmax",
        module="machine", weights={"Machine": 0.3},
        reads_attributes=True, least_dim=0),
    Component(
        "L", "distant", "Distant supervision",
        "One logistic regression per KB relation, from the pair's patterns alone.",
        r"b_r + \sum_{p \in \mathrm{patterns}(t)} w_{r,p}",
        family="relatives", colour="#9A8F7A", trainer="logistic",
        module="distant", weights={"Distant": 0.5},
        needs=("text", "kb")),
]
# fmt: on

COMPONENTS = {component.letter: component for component in _COMPONENTS}
FOR_TEXT, FOR_GRAPHS = "FPWSKR", "RC"
"""The recommended components. Data that has both text and a graph gets both sets."""


def components_in(letters: str | None) -> list[Component]:
    return [COMPONENTS[letter] for letter in letters or ""]


def letters_of(components: list[Component]) -> str:
    """In the registry's order, each once."""
    return "".join(c.letter for c in _COMPONENTS if c in components)


def in_words(letters: str) -> str:
    """A choice of components, for a reader.

    >>> in_words("NF"), in_words("RC")
    ('neighbourhood and latent features', 'reversed pair and ComplEx')
    """
    *others, last = (
        c.title if c.family == "graph" else c.title.lower() for c in components_in(letters)
    )
    return f"{', '.join(others)} and {last}" if others else last


def component_of(part: Part) -> Component:
    return next(c for c in _COMPONENTS if type(part).__name__ in c.weights)


def part_class(name: str) -> type[Part]:
    """The class behind a name in a model file. Only registered names resolve."""
    (component,) = (c for c in _COMPONENTS if name in c.weights)
    return component.part_classes()[list(component.weights).index(name)]
