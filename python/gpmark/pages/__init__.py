"""HTML for people: the reports of experiments and models, and what a notebook shows."""
