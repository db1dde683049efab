"""What a person needs of a game that plays live: pause, a heartbeat, the keyboard and touch."""
