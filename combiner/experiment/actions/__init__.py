"""What the experiment's steps do. An action's name is part of its steps' keys, so it stays."""
