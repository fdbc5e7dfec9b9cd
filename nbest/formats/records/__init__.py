"""JSON Lines, CSV and TSV as one thing, records, which can serve in every role."""
