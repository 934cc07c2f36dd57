"""Each feature through HTTP, the client, the command line and the library."""
