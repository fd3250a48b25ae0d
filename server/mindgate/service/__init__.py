"""Each method's steps have a folder: admit, validate, infer, respond and record."""
