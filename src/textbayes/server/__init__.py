"""A model behind an HTTP address, with a page to try it on. It needs the extra `serve`."""
