"""The two presets, and the model file."""
