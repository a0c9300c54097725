"""The largest inputs accepted. Past one, the work is refused before it starts."""

FILE_BYTES = 8 * 2**30
UNPACKED_BYTES = 2 * 2**30  # of a workbook, which is parsed whole
SPARSE_CELLS = 2_000_000  # rows × columns, past which a table may not be nearly empty
SPARSENESS = 25  # cells of such a table for each one that the file holds
ROWS = 50_000_000
COLUMNS = 20_000
LEVELS = 500  # of one categorical predictor
CLUSTER_EFFECTS = 3_000  # levels of the cluster as a predictor, whose coefficients the next two do not count
COEFFICIENTS = 1_000
DESIGN_CELLS = 1_000_000_000  # rows × coefficients: 8 GB
UNSTRUCTURED_VISITS = 100
MATRIX_CLUSTER_ROWS = 1_000  # for structures that need a matrix per pattern of visits
IRREGULAR_PAIRS = 30_000_000  # pairs of rows within clusters, where times lie on no grid: 2.5 GB
