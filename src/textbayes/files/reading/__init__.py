"""From the tables of any files to one stream of texts and labels."""
