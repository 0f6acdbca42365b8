"""Players and learners that are particular to Tetris."""
