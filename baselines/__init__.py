"""Corpora, change-detection methods and discovery. No Django here."""
