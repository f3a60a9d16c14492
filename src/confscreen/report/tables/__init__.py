"""The CSV, JSON, Markdown and LaTeX files."""
