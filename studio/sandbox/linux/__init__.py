"""The Linux backend: bubblewrap, seccomp and a network namespace."""
