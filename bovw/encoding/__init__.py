"""One image's descriptors to one vector."""
