"""Fixed ordinally-forgetting encoding: the sparse code and the dense scan."""
