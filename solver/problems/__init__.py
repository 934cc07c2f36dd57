"""What is to be minimized, from its rows, loss and penalty, and what a solution reports."""
