"""How well a model does on labelled texts: its mistakes, and how far to trust its confidence."""
