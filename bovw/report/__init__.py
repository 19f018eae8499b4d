"""Results in; text, plots and HTML out. Computes no result."""
