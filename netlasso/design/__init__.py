"""From a table to the arrays of a fit, and from the solver's units back to the user's."""
