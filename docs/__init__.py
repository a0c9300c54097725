"""The manual, installed as `poisscal_docs` for the in-app help."""
