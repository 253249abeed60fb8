"""The one trainer, and what it needs before and after its loop."""
