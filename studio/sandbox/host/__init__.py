"""What the rest of the studio needs from the computer that it runs on."""
