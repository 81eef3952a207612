"""Domains: the public corpora, users' own files, and a synthetic pair with a known answer."""
