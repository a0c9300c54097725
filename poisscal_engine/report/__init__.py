"""One document of sections, tables, figures and notices, and a renderer per format."""
