"""From documents and a knowledge base to one fact table.

`documents` gives text, which `tokens` and `sentences` cut up. `mentions` finds the names in it,
`patterns` (or `parsing`, with spaCy) says what stands between each two, and `extracting` joins
the result to the KB.
"""

from unischema.facts.extraction.extracting import Extracted, extract
from unischema.facts.extraction.extraction_report import ExtractionReport
from unischema.facts.extraction.new_text import patterns_in

__all__ = ["Extracted", "ExtractionReport", "extract", "patterns_in"]
