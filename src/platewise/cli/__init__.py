"""The `platewise` command: one module for each subcommand."""

import os

# Nothing here multiplies large matrices, and OpenBLAS would spin up a thread for every core as it loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
