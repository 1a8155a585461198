"""Works out one reading of a question with SymPy. `asking` is the entry, and `results` what comes out."""
