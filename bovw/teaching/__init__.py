"""A scene-recognition assignment: `creation` writes it, `grading` marks it, and `gradescope` exports it."""
