"""What the self-test runs inside the sandbox. It imports only the standard library."""
