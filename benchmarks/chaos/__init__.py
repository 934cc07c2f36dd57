"""`make chaos`: jobs on a real stack, whose processes are killed, frozen and restarted meanwhile."""
