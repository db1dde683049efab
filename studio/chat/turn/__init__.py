"""One turn: the message goes in, the agent works, and the game is play-tested."""
