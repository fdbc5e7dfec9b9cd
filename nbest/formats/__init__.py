"""Readers and writers, a module for each format. `nbest.formats.table` lists the readers."""
