"""Solutions at many lambdas, and searches among them."""
