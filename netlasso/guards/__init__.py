"""What keeps a prediction sane where the data ends."""
