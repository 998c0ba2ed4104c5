"""What each step says. tests/lesson/test_lesson.py checks every claim.

Relations go in backticks, and terms in asterisks.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LessonStep:
    tab: str
    title: str
    text: tuple[str, ...]
    task: str
    page: str
    """Where the same thing is done on real data."""
    link: str
    link_query: dict[str, str] = field(default_factory=dict)


STEPS = {
    "1": LessonStep(
        "Matrix",
        "Text and a KB share one matrix",
        (
            "A row is a *pair* of entities. A column is a *relation*: one from the knowledge base "
            "(KB), or just the *pattern* of words between two names.",
            "An empty cell is *unknown*, not false.",
        ),
        "Point at the empty cells. Which would you bet on, and why? Then show the truth.",
        "facts",
        "See the matrix of real facts",
    ),
    "2": LessonStep(
        "Filling in",
        "The matrix fills in",
        (
            "The model gives every cell a score θ. It learns to score each column's facts above "
            "that column's empty cells.",
            "It is too small to memorize the matrix, so rows that look alike get similar scores, "
            "and some empty cells rise with the facts. These *inferred* cells are guesses, but far "
            "better than chance.",
        ),
        "Click a cell to add or remove a fact. Give Linda Colley `X professor at Y`, and watch "
        "her `employer` light up.",
        "predictions",
        "Rank the empty cells of real data",
    ),
    "3": LessonStep(
        "Vectors",
        "A score is a dot product",
        (
            "*Model F* gives each relation an arrow and each pair a point, here in two dimensions. "
            "A cell scores high when the point lies far along the arrow.",
            "Relations that share pairs turn the same way, whether they come from text or from "
            "the KB.",
        ),
        "Pick cells in the matrix, or arrows and points on the map. Change the seed: the map "
        "turns, but the three groups stay.",
        "latent",
        "Explore a real latent space",
    ),
    "4": LessonStep(
        "One step",
        "One step of learning",
        (
            "Bayesian Personalized Ranking (*BPR*) never calls a cell false. It asks only that a "
            "fact outscore an empty cell of the same column, and pulls harder the worse their "
            "order is.",
        ),
        "Click any fact, or draw again until the order is wrong. Compare the pull g.",
        "train",
        "Take millions of these steps",
        {"preset": "paper"},
    ),
    "4b": LessonStep(
        "Why rank",
        "Why not plain likelihood?",
        (
            "The data holds only true facts. Their likelihood is highest if *everything* is true, "
            "and no cell ever pushes back.",
            "Taking some empty cells as false stops that, but then the answer depends on how many "
            "we take. Ranking needs no such number.",
        ),
        "Go from 0 negatives per fact to 10, and watch the count.",
        "train",
        "Compare the two losses on real data",
    ),
    "5": LessonStep(
        "N, F, E",
        "Three kinds of evidence",
        (
            "*N* lets each fact of a row vote. *F* follows chains of relations that never meet. "
            "*E* knows each entity from its other rows.",
        ),
        "Click N, F and E in the table, and watch the three ringed cells. Then combine them.",
        "errors",
        "Compare components on real data",
    ),
    "6": LessonStep(
        "Direction",
        "Implication runs one way",
        (
            "A historian at a university is a professor there, but most professors are no "
            "historians. N learns a weight for each direction, and each column its own offset.",
            "Clustering patterns as *synonyms* has one similarity for both directions.",
        ),
        "Look for a similarity that makes Linda Colley a professor without making every "
        "professor a historian.",
        "latent",
        "Find implications in real data",
        {"tab": "Implications"},
    ),
    "7": LessonStep(
        "Decisions",
        "From scores to decisions",
        (
            "BPR only orders each column, so σ(θ) is *no probability*. Held-out facts measure g, "
            "the chance that a cell is *recorded*.",
            "But these cells are not recorded. Whether they are *true* depends on c, the share of "
            "true facts that the KB has. This world is synthetic, so every cell can be checked.",
        ),
        "Keep the threshold at 0.5 and try all three numbers. What would a full KB, c = 1, imply?",
        "predictions",
        "Set a threshold on real predictions",
    ),
    "8": LessonStep(
        "Family",
        "The family",
        (
            "A *linear* model ranks the pairs alike in every column. *Factorization* lets pair and "
            "relation interact, and a factorization *machine* lets all features do so.",
            "SGD, ALS and NMF fit the same product a · v in three ways. MAP tells how well each "
            "ranks the true empty cells.",
        ),
        "Click a matrix for its formula. Set 3 dimensions and vary the seed: which changes least?",
        "train",
        "Train any of them on real data",
        {"preset": "machine"},
    ),
}
