"""The scripts that answer a rehearsal. Their answers are simulated, and say nothing of people."""
