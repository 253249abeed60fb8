"""From text to mentions with a trained model."""
