"""Asking an LLM server: what the `llm:` scorer and `combiner rewrite` share."""
