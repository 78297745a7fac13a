"""A user's own files, as people really save them."""
