"""Test sets and submissions in SGML and XML."""
