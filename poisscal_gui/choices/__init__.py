"""The left side of the window: the user's choices. Each panel shows a specification and emits wishes to change it."""
