"""The results folder: episodes, annotations, summary and exports."""
