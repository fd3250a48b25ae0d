"""Which item or label some words are, for tables and FHIR alike."""
