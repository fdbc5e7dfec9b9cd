"""Where candidates come from: files, Arabic preprocessing and neural decoders."""
