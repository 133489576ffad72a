"""The public model classes."""
