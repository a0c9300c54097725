"""From a table and a specification to the rows, clusters and columns that a fit uses."""
