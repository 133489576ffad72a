"""Each format that is read, as a `FileTable` of named columns. `detection` chooses among them."""
