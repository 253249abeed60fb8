"""The thesis's preset: 14 FOFE features of a fragment into a feed-forward network."""
