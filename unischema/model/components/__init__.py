"""One file per component, each opening with its formula."""
