"""Why a model answers as it does: for one text, for many, and as a whole."""
