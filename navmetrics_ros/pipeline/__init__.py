"""Scoring one recording or many, into a results folder."""
