"""Files: tables, labelled matrices, and the ways of reading and writing that they share."""
