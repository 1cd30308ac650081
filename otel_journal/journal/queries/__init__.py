"""Questions put to the record, as plain data: which events (`selection`), one session (`session`), sums (`totals`)."""
