"""From scores to decisions: which texts get which label, and each class's share of a batch."""
