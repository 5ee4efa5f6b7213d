"""Files: tables, R data, stored weights and public data sets."""
