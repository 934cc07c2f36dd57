"""Methods: ways to minimize the objective, beside the parts that they share."""
