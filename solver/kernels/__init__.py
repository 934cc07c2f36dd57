"""What compiled code is built on: its cache, function pointers, short vectors and threads."""
