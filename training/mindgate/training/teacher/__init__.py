"""The full BERT, tuned to judge risk. It labels text for the reader, and is never served."""
