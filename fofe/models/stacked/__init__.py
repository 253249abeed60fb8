"""The default preset: residual FOFE blocks under a gated span classifier."""
