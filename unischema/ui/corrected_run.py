"""The current run as the user has corrected it: by the KB's completeness, and by judgments."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from unischema.analysis.listing import Listing
from unischema.analysis.ranking import Ranking
from unischema.analysis.review.verdicts import digest_of
from unischema.model.model import Model
from unischema.training.feedback.adaptation import adapt, with_completeness
from unischema.ui import session
from unischema.workspace.judgments import Judgments


def store() -> Judgments:
    return Judgments(session.workspace(), session.need_dataset().id)


def completeness() -> float | None:
    """What the user has set for this data set's KB, if anything."""
    return session.workspace().recall(f"completeness {session.need_dataset().id}") or None


def set_completeness(share: float | None) -> None:
    session.workspace().remember(f"completeness {session.need_dataset().id}", share or 0)


@dataclass(frozen=True, eq=False)
class CorrectedRun:
    unjudged: Model
    """With the user's completeness."""
    judgments: pd.DataFrame
    version: tuple[float | None, int]
    """The completeness, and a digest of the verdicts."""

    @classmethod
    def current(cls) -> CorrectedRun:
        model, judgments = session.need_run()[1], store().frame()
        share = completeness() if model.calibration else None
        if share:
            model = session.cached(("completeness", share), lambda: with_completeness(model, share))
        return cls(model, judgments, (share, digest_of(judgments)))

    @property
    def model(self) -> Model:
        def adapted() -> Model:  # clearing a verdict also takes it back from a run that learnt it
            return adapt(self.unjudged, store().frame(cleared=True))

        return session.newest("model", self.version, adapted)

    def listing(self, key: Hashable, **selection: Any) -> Listing:
        """The cached listing for `selection`, of which `key` is a hashable form."""
        with st.spinner("Ranking"):
            return session.cached(
                ("listing", key, self.version[0]), lambda: Listing(self.unjudged, **selection)
            )

    def ranking(self, listing: Listing) -> Ranking:
        return session.newest("ranking", (listing, self.version), lambda: listing.under(self.model))
