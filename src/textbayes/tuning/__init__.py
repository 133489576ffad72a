"""How a model tunes itself: leave-one-out scores, and the blend that is fitted to them."""
