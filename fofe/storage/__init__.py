"""Files on disk: compressed input, atomic output, safetensors and downloads."""
