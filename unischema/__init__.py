"""Relation extraction with universal schemas. `__init__.pyi` lists the public names."""

import lazy_loader

__version__ = "0.2.0"
# Names load on first use, so that `unischema --help` does not wait for pandas and numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
