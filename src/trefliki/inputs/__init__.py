"""What users hand in: their values and their code, checked and named in messages."""
