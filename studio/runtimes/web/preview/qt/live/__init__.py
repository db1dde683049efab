"""What a person needs of a game that plays live: pause, a pulse, the keyboard and touch."""
